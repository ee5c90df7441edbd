package pypiindex

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Release is one file of a version. Publishing the version again with another
// Tag adds a wheel to it, and with the same Tag replaces that wheel.
type Release struct {
	Name, Version string
	// Requires holds requirements, such as "leaf>=1; extra == 'fast'".
	Requires       []string
	Extras         []string
	RequiresPython string
	// Scripts maps the name of each console script to "module:function".
	Scripts map[string]string
	// Files maps paths in the wheel to their content. A file that starts with "#!" is executable.
	Files map[string][]byte
	// Summary is one line, and Description the README.
	Summary, Description string
	// Released is left out of the page if it is zero.
	Released time.Time
	// Tag is "py3-none-any" if it is empty.
	Tag string
	// SourceOnly publishes a source distribution, which cannot be built, instead of a wheel.
	SourceOnly bool
	// Content, if set, is served instead of the wheel that the other fields describe.
	Content []byte
}

// file is a built release, ready to be served.
type file struct {
	release                       Release
	name                          string
	content, metadata, provenance []byte
	yanked                        bool
	yankReason                    string
}

func normalize(name string) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_.", r) })
	return strings.ToLower(strings.Join(words, "-"))
}

// Publish adds a release. Equal releases have equal bytes.
func (x *Index) Publish(release Release) error {
	built, err := build(release)
	if err != nil {
		return err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	name := normalize(release.Name)
	if x.projects[name] == nil {
		x.projects[name] = &project{}
	}
	p := x.projects[name]
	p.files = append(slices.DeleteFunc(p.files, func(f *file) bool { return f.name == built.name }), built)
	return nil
}

// withVersion calls use, under the mutex, with a project and the files of one version in the order of publication.
func (x *Index) withVersion(name, version string, use func(*project, []*file)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	var files []*file
	p := x.projects[normalize(name)]
	if p != nil {
		files = slices.DeleteFunc(slices.Clone(p.files), func(f *file) bool { return f.release.Version != version })
	}
	if len(files) == 0 {
		panic(fmt.Sprintf("%s %s is not published", name, version))
	}
	use(p, files)
}

// Wheel returns the name and the hash of a version's first wheel.
func (x *Index) Wheel(name, version string) (filename string, hash []byte) {
	x.withVersion(name, version, func(_ *project, files []*file) {
		sum := sha256.Sum256(files[0].content)
		filename, hash = files[0].name, sum[:]
	})
	return filename, hash
}

// Tamper changes the bytes of a version's wheels and keeps their names and provenance. The project's page announces
// the new hashes.
func (x *Index) Tamper(name, version string) {
	x.withVersion(name, version, func(_ *project, files []*file) {
		for _, f := range files {
			changed := f.release
			changed.Files = map[string][]byte{"tampered.txt": fmt.Appendf(nil, "%x", sha256.Sum256(f.content))}
			maps.Copy(changed.Files, f.release.Files)
			rebuilt, err := build(changed)
			if err != nil {
				panic(err)
			}
			f.content = rebuilt.content
		}
	})
}

// Yank withdraws a version. The reason may be empty.
func (x *Index) Yank(name, version, reason string) {
	x.withVersion(name, version, func(_ *project, files []*file) {
		for _, f := range files {
			f.yanked, f.yankReason = true, reason
		}
	})
}

// Delete removes a version. It also removes the project if no other version is left.
func (x *Index) Delete(name, version string) {
	x.withVersion(name, version, func(p *project, files []*file) {
		p.files = slices.DeleteFunc(p.files, func(f *file) bool { return slices.Contains(files, f) })
		if len(p.files) == 0 {
			delete(x.projects, normalize(name))
		}
	})
}

// SetStatus marks a published project as "archived", "deprecated" or "quarantined".
func (x *Index) SetStatus(name, status, reason string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	p := x.projects[normalize(name)]
	p.status, p.reason = status, reason
}
