package gc

import (
	"io/fs"
	"path/filepath"
	"strings"
)

// sweepCache frees unneeded cache files. It keeps Sigstore's trusted root, which offline provenance checks need.
func (c *collector) sweepCache() {
	in := func(dir string) string { return filepath.Join(c.ws.Home.CacheDir(), filepath.FromSlash(dir)) }
	for _, work := range []struct{ dir, prefix string }{{".", "stage-"}, {"npm/work", ""}, {"pypi", "work-"}} {
		c.sweep(in(work.dir), func(_ string, found fs.DirEntry) (Kind, bool) {
			return Leftover, strings.HasPrefix(found.Name(), work.prefix) && isStale(found)
		})
	}
	for _, dir := range []string{"npm/tarballs", "pypi/wheels", "oci"} {
		c.sweep(in(dir), func(path string, found fs.DirEntry) (Kind, bool) {
			if strings.HasPrefix(found.Name(), "partial-") || strings.HasPrefix(found.Name(), ".staged-") {
				return Leftover, isStale(found)
			}
			return Archive, !c.files[path] && !c.keepAllArchives
		})
	}
	for _, dir := range []string{"npm/documents", "pypi/pages", "registry", "advisories", "evidence"} {
		c.sweep(in(dir), func(path string, found fs.DirEntry) (Kind, bool) {
			return Answer, !c.files[path] && isStale(found)
		})
	}
}
