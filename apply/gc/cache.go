package gc

import (
	"io/fs"
	"path/filepath"
	"strings"
)

// sweepCache frees unneeded cache files. It keeps Sigstore's trusted root, which offline provenance checks need.
func (c *collector) sweepCache() {
	cachePath := func(dir string) string { return filepath.Join(c.ws.Home.CacheDir(), filepath.FromSlash(dir)) }
	for _, work := range []struct{ dir, prefix string }{{".", "stage-"}, {"npm/work", ""}, {"pypi", "work-"}} {
		c.sweep(cachePath(work.dir), func(_ string, entry fs.DirEntry) (Kind, bool) {
			return Leftover, strings.HasPrefix(entry.Name(), work.prefix) && isStale(entry)
		})
	}
	for _, dir := range []string{"npm/tarballs", "pypi/wheels", "oci", "mcpb/bundles"} {
		c.sweep(cachePath(dir), func(path string, entry fs.DirEntry) (Kind, bool) {
			if strings.HasPrefix(entry.Name(), "partial-") || strings.HasPrefix(entry.Name(), ".staged-") {
				return Leftover, isStale(entry)
			}
			return Archive, !c.files[path] && !c.keepAllArchives
		})
	}
	for _, dir := range []string{
		"npm/documents", "pypi/pages", "mcpb/responses", "registry", "advisories", "evidence", "git",
	} {
		c.sweep(cachePath(dir), func(path string, entry fs.DirEntry) (Kind, bool) {
			return CachedResponse, !c.files[path] && isStale(entry)
		})
	}
}
