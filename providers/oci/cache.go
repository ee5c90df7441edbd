package oci

import (
	"os"
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
)

// cache is a folder that stores documents by digest. It is only an optimisation, so a damaged file counts as a miss
// and a failed write is ignored.
type cache string

// noCache stores nothing. Use it when the registry itself must be asked.
const noCache cache = ""

func (c cache) load(digest string) ([]byte, bool) {
	if c == noCache {
		return nil, false
	}
	data, err := os.ReadFile(c.path(digest))
	return data, err == nil && digestOf(data) == digest
}

func (c cache) save(data []byte) {
	if path := c.path(digestOf(data)); c != noCache && os.MkdirAll(filepath.Dir(path), disk.Private.Dir) == nil {
		_ = os.WriteFile(path, data, disk.Private.File)
	}
}

func (c cache) path(digest string) string {
	return filepath.Join(string(c), "oci", strings.TrimPrefix(digest, digestPrefix))
}
