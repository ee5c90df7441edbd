package confine

import (
	"path/filepath"
	"strings"

	"mcpm/guard/confine/jail"
)

// protect makes paths read-only inside write grants. A mount point cannot be
// renamed, removed or replaced, so each folder and link on the way becomes one.
//
// A path that does not exist is passed over: only a placeholder among the user's files could hold its place.
func (v *view) protect(paths []string) {
	for _, path := range paths {
		target, links := v.trace(path)
		for _, link := range links {
			v.pinned = append(v.pinned, link.Path)
		}
		target = v.obstacle(target)
		if v.cover(target).Kind == jail.Writable && v.has(target) {
			v.put(jail.ReadOnly, target, target)
			v.pinned = append(v.pinned, filepath.Dir(target))
		}
	}
	for _, path := range v.pinned {
		v.pin(path)
	}
	v.sealTemp()
}

// obstacle returns the file that stands where a folder above path should be, as a worktree's .git does, or else path.
func (v *view) obstacle(path string) string {
	for above := filepath.Dir(path); above != "/"; above = filepath.Dir(above) {
		if info := v.look(above); info != nil && !info.IsDir() {
			return above
		}
	}
	return path
}

func (v *view) pin(path string) {
	for ; path != "/"; path = filepath.Dir(path) {
		if v.cover(path).Kind == jail.Writable {
			v.put(jail.Writable, path, path)
		}
	}
}

// sealTemp makes the folders read-only that only lead through the private /tmp
// to a mount. A file written there would seem to be beside the grant, and be lost.
func (v *view) sealTemp() {
	for _, mount := range v.sorted() {
		rest, inside := strings.CutPrefix(mount.Path, sharedTemp+"/")
		name, _, deeper := strings.Cut(rest, "/")
		if top := filepath.Join(sharedTemp, name); inside && deeper && v.cover(top).Kind == jail.Scratch {
			v.put(jail.Empty, top, "")
		}
	}
}
