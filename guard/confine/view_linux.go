package confine

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/confine/jail"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// view is the file system that a sandboxed program should see. With namespaces it is built from mounts. Without
// them, Landlock rules approximate it.
type view struct {
	statCache
	mounts map[string]jail.Mount
	// hidden holds the resolved hidden paths, whether or not they exist.
	hidden []string
	// hiddenLinks holds the symlinks on the way to hidden paths. They are protected, because if the program pointed one
	// elsewhere, a later sandbox would hide the wrong target.
	hiddenLinks []string
	// home is the folder that HOME points to.
	home string
	// temp is the private temporary folder of a sandbox without namespaces.
	temp string
}

// access is the visibility requested for a path. If a path is requested twice, the greater value wins.
type access int

const (
	noAccess access = iota
	readOnly
	readWrite
)

// request asks that the program get some access to a path, whose symlinks are resolved.
type request struct {
	path   string
	access access
}

// newView works out the mounts for a sandbox from its tier, its grants and its hidden paths.
func newView(sandbox Sandbox, command Command) (*view, error) {
	v := &view{statCache: statCache{}, mounts: map[string]jail.Mount{}, home: tmpPath}
	v.addMount(jail.Empty, "/", "")
	for _, mount := range privateMounts {
		v.mounts[mount.Path] = mount
	}
	requests, err := v.grantRequests(sandbox)
	if err != nil {
		return nil, err
	}
	alsoReadable := slices.Concat(sandbox.ProgramFiles, PresentSockets(sandbox), v.mountTier(sandbox, command))
	readRequests, links := v.requestsFor(alsoReadable, requests)
	requests = append(requests, readRequests...)
	for _, path := range slices.Concat(sandbox.Hidden, rootSecrets(sandbox.Tier)) {
		target, linksOnPath := v.resolve(path)
		requests = append(requests, request{target, noAccess})
		for _, link := range linksOnPath {
			v.hiddenLinks = append(v.hiddenLinks, link.path)
		}
	}
	if v.exposes("/") {
		requests = append(v.tempRequests(command.Dir, requests), requests...)
	}
	v.applyRequests(requests)
	v.addLinks(links)
	return v, nil
}

// grantRequests returns the requests for the grants, the private home and the writable copy of the server's package,
// and sets v.home. It fails if one of them is missing, or if one other than the home passes through a symlink.
func (v *view) grantRequests(sandbox Sandbox) (requests []request, err error) {
	writable := slices.Clone(sandbox.Write)
	if sandbox.PackageCopy != "" {
		writable = append(writable, sandbox.PackageCopy)
	}
	if sandbox.Home != "" {
		v.home, _ = v.resolve(sandbox.Home)
		writable = append(writable, v.home)
	}
	for wanted, paths := range map[access][]string{readOnly: sandbox.Read, readWrite: writable} {
		for _, path := range paths {
			if _, err := os.Stat(path); err != nil {
				return nil, remedy.With(fmt.Errorf("a granted path does not exist or cannot be read: %w", err),
					"Create it, or take it out of the confine block")
			}
			if target, _ := v.resolve(path); target != path {
				return nil, remedy.With(fmt.Errorf("the grant %s resolves to %s", path, target), "Grant that path instead")
			}
			requests = append(requests, request{path, wanted})
		}
	}
	return requests, nil
}

// requestsFor returns read requests for the targets of paths, and the symlinks that they pass through. It makes no
// request for a path that passes through a symlink inside a write grant, because the program could have pointed that
// anywhere.
func (v *view) requestsFor(paths []string, grants []request) (requests []request, links []link) {
	writable := func(link link) bool {
		return slices.ContainsFunc(grants, func(r request) bool {
			return r.access == readWrite && jail.Within(link.path, r.path)
		})
	}
	for _, path := range paths {
		target, linksOnPath := v.resolve(path)
		if !filepath.IsAbs(path) || target == "/" || !v.exists(target) {
			continue
		}
		links = append(links, linksOnPath...)
		if !slices.ContainsFunc(linksOnPath, writable) {
			requests = append(requests, request{target, readOnly})
		}
	}
	return requests, links
}

// mountTier adds the tier's base mounts, and returns the other paths that the tier exposes.
func (v *view) mountTier(sandbox Sandbox, command Command) []string {
	switch {
	case sandbox.Image != "":
		return nil
	case sandbox.Tier == stack.Standard:
		v.addMount(jail.ReadOnly, "/", "/")
		if target, _ := v.resolve("/run"); v.exists(target) {
			v.addMount(jail.Empty, target, "")
		}
		return slices.Concat([]string{command.Path}, sandbox.Project, exposedInRun)
	case sandbox.Tier == stack.Project:
		return slices.Concat([]string{command.Path}, sandbox.Project, runtimeFiles, systemOnLinux)
	default:
		return append([]string{command.Path}, runtimeFiles...)
	}
}

// tempRequests returns read requests for the top-level entries of the machine's /tmp that contain the working folder
// or a requested path, because a project can be in /tmp.
func (v *view) tempRequests(dir string, requests []request) (added []request) {
	dir, _ = v.resolve(dir)
	for _, r := range append([]request{{dir, readOnly}}, requests...) {
		rest, inside := strings.CutPrefix(r.path, tmpPath+"/")
		name, _, _ := strings.Cut(rest, "/")
		topLevel := filepath.Join(tmpPath, name)
		if inside && v.exists(topLevel) && !slices.Contains(added, request{topLevel, readOnly}) &&
			!slices.Contains(requests, request{topLevel, noAccess}) {
			added = append(added, request{topLevel, readOnly})
		}
	}
	return added
}

// applyRequests turns requests into mounts from the root down, so that the most specific request wins. The
// exception is that a read request never narrows a write grant.
func (v *view) applyRequests(requests []request) {
	slices.SortFunc(requests, func(a, b request) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.access, b.access))
	})
	for i, r := range requests {
		overridden := i+1 < len(requests) && requests[i+1].path == r.path
		// The path DotFiles(dir) stands for every dot-file in dir. If those are hidden, a granted one needs its own mount.
		dotFiles := request{DotFiles(filepath.Dir(r.path)), noAccess}
		isGrantedDotFile := strings.HasPrefix(filepath.Base(r.path), ".") && r.access != noAccess &&
			slices.Contains(requests, dotFiles)
		switch {
		case overridden, r.path == "/dev", jail.Within(r.path, "/proc"):
			// The next request for the same path wins, and the machine's devices and processes are never exposed.
		case r.access == noAccess:
			v.hide(r.path)
		case r.access == readOnly && (isGrantedDotFile || !v.exposes(r.path)):
			v.addMount(jail.ReadOnly, r.path, r.path)
		case r.access == readWrite && (isGrantedDotFile || v.mountAt(r.path).Kind != jail.Writable):
			v.addMount(jail.Writable, r.path, r.path)
		}
	}
}

// hide records a hidden path, and mounts over it if it exists. It does nothing if the program cannot see the path
// anyway.
func (v *view) hide(path string) {
	if !v.exposes(path) {
		return
	}
	v.hidden = append(v.hidden, path)
	info := v.lstat(path)
	if info == nil {
		return
	}
	if info.IsDir() {
		v.addMount(jail.Empty, path, "")
	} else {
		v.addMount(jail.Blocked, path, "")
	}
}

// addLinks recreates those of the machine's symlinks that no mount exposes already.
func (v *view) addLinks(links []link) {
	for _, link := range links {
		enclosing := v.mountAt(link.path)
		if enclosing.Path != link.path && (enclosing.Kind == jail.Empty || enclosing.Kind == jail.Scratch) {
			v.addMount(jail.Link, link.path, link.text)
		}
	}
}

func (v *view) addMount(kind jail.Kind, path, source string) {
	v.mounts[path] = jail.Mount{Kind: kind, Path: path, Source: source}
}

// mountAt returns the mount that contains a path.
func (v *view) mountAt(path string) jail.Mount {
	for {
		if mount, found := v.mounts[path]; found || path == filepath.Dir(path) {
			return mount
		}
		path = filepath.Dir(path)
	}
}

// exposes reports whether the program sees the machine's own file at a path.
func (v *view) exposes(path string) bool {
	enclosing := v.mountAt(path)
	return enclosing.Kind == jail.Writable || enclosing.Kind == jail.ReadOnly && enclosing.Source == enclosing.Path
}

// containsMount reports whether there is a mount at or below a path.
func (v *view) containsMount(path string) bool {
	for below := range v.mounts {
		if jail.Within(below, path) {
			return true
		}
	}
	return false
}

// isVisible reports whether the program can see a folder, even if only as an ancestor of a mount.
func (v *view) isVisible(dir string) bool {
	target, _ := v.resolve(dir)
	return dir != "" && (v.exposes(target) || v.containsMount(target))
}

// tempDir returns a private temporary folder, which is not /tmp if any of the machine's files are mounted there.
func (v *view) tempDir() string {
	for path, mount := range v.mounts {
		if jail.Within(path, tmpPath) && mount.Kind != jail.Scratch {
			return devShmPath
		}
	}
	return tmpPath
}

// sealTemp covers a folder in the private /tmp with an empty, read-only mount if it exists only as the ancestor of a
// mount. A file written there would appear to be next to the grant, but would be lost.
func (v *view) sealTemp() {
	for _, mount := range v.sortedMounts() {
		rest, inside := strings.CutPrefix(mount.Path, tmpPath+"/")
		name, _, deeper := strings.Cut(rest, "/")
		if top := filepath.Join(tmpPath, name); inside && deeper && v.mountAt(top).Kind == jail.Scratch {
			v.addMount(jail.Empty, top, "")
		}
	}
}

func (v *view) sortedMounts() []jail.Mount {
	return slices.SortedFunc(maps.Values(v.mounts), func(a, b jail.Mount) int { return cmp.Compare(a.Path, b.Path) })
}
