package store

import (
	"os"
	"path/filepath"

	"mcpm/providers/disk"
)

// These go by plain paths: no server is confined on Windows, so none gains by laying a link in their way.

const withoutWaiting = 0

func renameBetween(from *os.Root, name string, to *os.Root, target string) error {
	return disk.Rename(filepath.Join(from.Name(), name), filepath.Join(to.Name(), target))
}

func linkBetween(from *os.Root, name string, to *os.Root, target string) error {
	return os.Link(filepath.Join(from.Name(), name), filepath.Join(to.Name(), target))
}
