package confine

import (
	"path/filepath"
	"slices"
	"strings"
)

const anyDotFile = ".*"

// DotFiles returns a pattern for [Sandbox.Hidden] that matches every present or future name in folder that starts
// with a dot.
func DotFiles(folder string) string { return filepath.Join(folder, anyDotFile) }

// dotFileFolders returns the folders of the [DotFiles] patterns among paths.
func dotFileFolders(places []string) (folders []string) {
	for _, place := range places {
		if filepath.Base(place) == anyDotFile {
			folders = append(folders, filepath.Dir(place))
		}
	}
	return folders
}

// Hides reports whether a path is one of the hidden paths, or is inside one.
func Hides(places []string, path string) bool {
	return anyAtOrBelow([]string{path}, places) || slices.ContainsFunc(dotFileFolders(places), func(folder string) bool {
		return strings.HasPrefix(path, strings.TrimSuffix(DotFiles(folder), "*"))
	})
}
