package confine

import (
	"path/filepath"
	"slices"
	"strings"
)

const anyDotFile = ".*"

// DotFiles returns the hidden place that stands for every name in a folder that starts with a dot, now or later.
func DotFiles(folder string) string { return filepath.Join(folder, anyDotFile) }

// dotFileFolders returns the folders whose [DotFiles] are among the places.
func dotFileFolders(places []string) (folders []string) {
	for _, place := range places {
		if filepath.Base(place) == anyDotFile {
			folders = append(folders, filepath.Dir(place))
		}
	}
	return folders
}

// Hides reports whether a path is at or below one of the hidden places.
func Hides(places []string, path string) bool {
	return anyAtOrBelow([]string{path}, places) || slices.ContainsFunc(dotFileFolders(places), func(folder string) bool {
		return strings.HasPrefix(path, strings.TrimSuffix(DotFiles(folder), "*"))
	})
}
