package store

import (
	"os"
	"path/filepath"

	"mcpm/providers/disk"
)

// The functions in this file use plain paths. No server is confined on Windows, so a server gains nothing by
// planting a symlink.

const nonBlockingFlag = 0

func renameBetween(from *os.Root, name string, to *os.Root, target string) error {
	return disk.Rename(filepath.Join(from.Name(), name), filepath.Join(to.Name(), target))
}

func linkBetween(from *os.Root, name string, to *os.Root, target string) error {
	return os.Link(filepath.Join(from.Name(), name), filepath.Join(to.Name(), target))
}
