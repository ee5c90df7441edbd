package grants

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpm/providers/disk"
	"mcpm/providers/state"
)

// inHome returns a path relative to the user's home folder, if it is inside that folder.
func (s Site) inHome(path string) (relative string, inside bool) {
	if relative, inside := disk.Within(s.Machine.Home, path); inside {
		return relative, true
	}
	return disk.Within(s.realHome(), path)
}

// isAppDataPath reports whether a path is one of those in the home folder where programs keep their settings and data.
func (s Site) isAppDataPath(path string) bool {
	relative, inside := s.inHome(path)
	return inside && relative != "." && (strings.HasPrefix(relative, ".") || strings.HasPrefix(relative, "Library/"))
}

// standardFolders are the folders that programs expect in a home folder. A .NET program that finds none of them saves
// its data in the current folder instead.
var standardFolders = []string{".cache", ".config", ".local/share"}

// LinkHome makes the grants inside the user's home folder appear at the same places in a server's private home, so
// that the server finds them through HOME. If the server has its own file at such a place, LinkHome renames that file,
// and returns the new path. It removes the links of earlier grants, and creates the standard folders.
func (s Site) LinkHome(block state.Confine, privateHome string) (renamed []string, err error) {
	granted, implied := s.homeLinks(block)
	// The list is next to the private home, where the server cannot change it.
	listPath := privateHome + ".links"
	earlierList, _ := os.ReadFile(listPath) // The file is absent until there is a link.
	names := slices.Concat(granted, implied)
	// The server controls this folder, so no symlink in it may be followed to the outside.
	home, err := os.OpenRoot(privateHome)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	targetOf := func(name string) string {
		target, _ := disk.Resolve(filepath.Join(s.Machine.Home, name)) // Symlink refuses an empty target.
		return target
	}
	isCurrent := func(name string) bool {
		target, err := home.Readlink(name)
		return err == nil && slices.Contains(names, name) && target == targetOf(name)
	}
	for name := range strings.SplitSeq(string(earlierList), "\x00") {
		if _, linkErr := home.Readlink(name); linkErr == nil && !isCurrent(name) {
			err = errors.Join(err, home.Remove(name))
		}
	}
	for _, name := range slices.DeleteFunc(slices.Clone(names), isCurrent) {
		if slices.Contains(granted, name) {
			removeEmptyStandardFolders(home, name)
		}
		if _, statErr := home.Lstat(name); statErr == nil && slices.Contains(granted, name) {
			backup := name + time.Now().Format(".before-2006-01-02-150405")
			err, renamed = errors.Join(err, home.Rename(name, backup)), append(renamed, filepath.Join(privateHome, backup))
		}
		linkErr := errors.Join(home.MkdirAll(filepath.Dir(name), disk.Private.Dir),
			home.Symlink(targetOf(name), name))
		if !errors.Is(linkErr, fs.ErrExist) {
			err = errors.Join(err, linkErr)
		}
	}
	for _, folder := range standardFolders {
		_ = home.MkdirAll(folder, disk.Private.Dir) // This fails, as it should, if a grant is linked there.
	}
	if list := strings.Join(names, "\x00"); list != string(earlierList) {
		err = errors.Join(err, disk.Write(listPath, []byte(list), disk.Private))
	}
	return renamed, err
}

// removeEmptyStandardFolders removes the unused standard folders at or below name, which hold nothing worth keeping.
func removeEmptyStandardFolders(home *os.Root, name string) {
	for _, folder := range standardFolders {
		for ; folder != "." && Covers([]string{name}, folder); folder = filepath.Dir(folder) {
			if info, err := home.Lstat(folder); err == nil && info.IsDir() {
				_ = home.Remove(folder) // This fails, as it should, if the folder is not empty.
			}
		}
	}
}

// homeLinks returns the paths to link, relative to the home folder. granted holds the grants inside that folder,
// without those that are inside another link. implied holds the home folder's own entries, apart from dot-files and
// Library, if that folder is granted as a whole.
func (s Site) homeLinks(block state.Confine) (granted, implied []string) {
	var wholeHome bool
	for _, grant := range slices.DeleteFunc(slices.Concat(block.Read, block.Write), usesProjectPath) {
		target := s.expand(grant.Target)
		wholeHome = wholeHome || Covers([]string{target}, s.realHome())
		if relative, inside := s.inHome(s.expand(grant.Path)); inside && relative != "." && disk.Exists(target) {
			granted = append(granted, relative)
		}
	}
	if wholeHome {
		entries, _ := os.ReadDir(s.realHome()) // A folder that cannot be listed gets no links.
		for _, entry := range entries {
			if !strings.HasPrefix(entry.Name(), ".") && entry.Name() != "Library" {
				implied = append(implied, entry.Name())
			}
		}
	}
	all := slices.Concat(granted, implied)
	return slices.DeleteFunc(sortedSet(granted), func(name string) bool {
		return slices.ContainsFunc(all, func(other string) bool {
			return strings.HasPrefix(name, other+string(filepath.Separator))
		})
	}), implied
}
