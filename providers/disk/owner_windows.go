package disk

import (
	"io/fs"
	"os"
)

// On Windows a new file takes its access rules from its folder.
func copyOwner(*os.File, fs.FileInfo) bool { return true }
