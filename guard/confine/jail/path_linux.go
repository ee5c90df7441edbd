package jail

import (
	"os"
	"strings"
)

// Within reports whether path is folder or is inside it. Both must be clean and absolute.
func Within(path, folder string) bool {
	rest, found := strings.CutPrefix(path, folder)
	return found && (rest == "" || rest[0] == '/' || folder == "/")
}

func join(folder, name string) string { return strings.TrimSuffix(folder, "/") + "/" + name }

// split splits an absolute path into its folder and name. The folder is "" for a name directly below the root.
func split(path string) (folder, name string) {
	last := strings.LastIndexByte(path, '/')
	return path[:last], path[last+1:]
}

// removeTree removes as much of a tree as it can, including the contents of read-only folders.
func removeTree(path string) {
	if os.RemoveAll(path) != nil {
		makeFoldersWritable(path)
		_ = os.RemoveAll(path)
	}
}

func makeFoldersWritable(folder string) {
	_ = os.Chmod(folder, 0o700)
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.IsDir() {
			makeFoldersWritable(join(folder, entry.Name()))
		}
	}
}
