package jail

import (
	"os"
	"strings"
)

// Within reports whether a path is folder or lies below it. Both are clean and absolute.
func Within(path, folder string) bool {
	rest, found := strings.CutPrefix(path, folder)
	return found && (rest == "" || rest[0] == '/' || folder == "/")
}

func join(folder, name string) string { return strings.TrimSuffix(folder, "/") + "/" + name }

// split takes an absolute path apart. The root is the empty folder name.
func split(path string) (folder, name string) {
	last := strings.LastIndexByte(path, '/')
	return path[:last], path[last+1:]
}

// removeTree removes what it can, also from folders that were left read-only.
func removeTree(path string) {
	if os.RemoveAll(path) != nil {
		unlock(path)
		_ = os.RemoveAll(path)
	}
}

func unlock(folder string) {
	_ = os.Chmod(folder, 0o700)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.IsDir() {
			unlock(join(folder, entry.Name()))
		}
	}
}
