package skill

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/plan/change"
	"mcpm/providers/disk"
	"mcpm/providers/skills"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
)

// replace plans the writes that turn a folder into the given files.
func (d *differ) replace(dir string, found skills.Folder, files skills.Files) {
	actual := found.Files(files.Contents())
	for _, name := range sorted.Keys(actual, files) {
		old, exists := actual[name]
		next, wanted := files[name]
		if exists && wanted && old.Sum() == next.Sum() {
			continue
		}
		write := change.WholeFile{Current: found.Snapshots[name], Access: disk.Shared, Folder: dir}
		write.Current.Path = filepath.Join(dir, filepath.FromSlash(name))
		if wanted {
			write.Next, write.Executable = disk.Present(next.Data), &next.Executable
		} else {
			write.DirsToPrune = append(d.createdDirs(dir), dir)
			for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
				write.DirsToPrune = append(write.DirsToPrune, filepath.Join(dir, filepath.FromSlash(folder)))
			}
		}
		d.Result.WholeFiles = append(d.Result.WholeFiles, write)
	}
}

// createdDirs returns the folders above a copy that mcpm created, for this skill or for another.
func (d *differ) createdDirs(dir string) (created []string) {
	for _, skill := range d.Observed.Applied.Skills {
		for other, recorded := range skill.Copies {
			if filepath.Dir(other) == filepath.Dir(dir) {
				created = append(created, recorded.CreatedDirs...)
			}
		}
	}
	return sorted.Union(created)
}

// writePermanent plans to write a file in mcpm's home that a rollback leaves in place. It plans each path only once,
// because the path comes from the content, and so two skills or two copies may ask for the same file.
func (d *differ) writePermanent(file change.WholeFile) {
	isSame := func(other change.WholeFile) bool { return other.Current.Path == file.Current.Path }
	if !slices.ContainsFunc(d.Result.WholeFiles, isSame) {
		file.Access, file.Keep = disk.Private, true
		d.Result.WholeFiles = append(d.Result.WholeFiles, file)
	}
}

// saveEdits plans to keep a whole copy in mcpm's home, if it has a file that mcpm did not write. These writes come
// before those that replace the copy.
func (d *differ) saveEdits(dir string) {
	found := d.observed.copies[dir]
	if found.isKnown {
		return // The folder holds a version that a stack has pinned, so replacing it loses nothing.
	}
	applied := d.Observed.Applied.Skills[d.name].Pin.Contents
	files := found.Files(nil)
	edited := slices.DeleteFunc(sorted.Keys(files), func(name string) bool {
		return files[name].Sum().Digest == applied[name].Digest
	})
	if len(edited) == 0 {
		return
	}
	for _, name := range sorted.Keys(files) {
		if !found.isSaved {
			d.writePermanent(change.WholeFile{
				Current: disk.Snapshot{Path: filepath.Join(found.savedIn, filepath.FromSlash(name))},
				Next:    disk.Present(files[name].Data), Executable: new(files[name].Executable),
			})
		}
	}
	const maxListed = 5
	if len(edited) > maxListed {
		edited = append(edited[:maxListed], "others")
	}
	problem := fmt.Sprintf("was edited in %s: %s", dir, strings.Join(edited, ", "))
	if applied == nil {
		problem = "differs from the imported copy in " + dir
	}
	d.AddFinding(finding.Warning, finding.SkillEdited, addr.Skill(d.name), addr.Skill(d.name).String()+" "+problem,
		fmt.Sprintf("An apply keeps that copy in %s. To go on using it, copy it into the repository and make that "+
			"folder the skill's source.", found.savedIn))
}
