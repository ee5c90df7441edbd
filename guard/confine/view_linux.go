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

// view is the file system as a program is to see it. Namespaces build it from
// mounts; without them, Landlock's rules come as close as they can.
type view struct {
	survey
	mounts map[string]jail.Mount
	// hidden holds resolved paths, whether or not they exist.
	hidden []string
	// hiddenLinks holds the links on the way to those. If one were changed, a later sandbox would look for them in vain.
	hiddenLinks []string
	home        string
}

// intent is what is asked for a path. Where two meet at one path, the later one wins.
type intent int

const (
	hide intent = iota
	show
	showWritable
)

type wish struct {
	path   string
	intent intent
}

func newView(sandbox Sandbox, command Command) (*view, error) {
	v := &view{survey: survey{}, mounts: map[string]jail.Mount{}, home: sharedTemp}
	v.put(jail.Empty, "/", "")
	for _, mount := range privateMounts {
		v.mounts[mount.Path] = mount
	}
	wishes, err := v.grants(sandbox)
	if err != nil {
		return nil, err
	}
	own, links := v.follow(slices.Concat(sandbox.Own, v.system(sandbox, command)), wishes)
	wishes = append(wishes, own...)
	for _, path := range slices.Concat(sandbox.Hidden, rootSecrets(sandbox.Tier)) {
		target, way := v.trace(path)
		wishes = append(wishes, wish{target, hide})
		for _, link := range way {
			v.hiddenLinks = append(v.hiddenLinks, link.path)
		}
	}
	if v.shows("/") {
		wishes = append(v.tempTrees(command.Dir, wishes), wishes...)
	}
	v.grant(wishes)
	v.link(links)
	return v, nil
}

func (v *view) grants(sandbox Sandbox) (wishes []wish, err error) {
	writable := slices.Clone(sandbox.Write)
	if sandbox.Copy != "" {
		writable = append(writable, sandbox.Copy)
	}
	if sandbox.Home != "" {
		v.home, _ = v.trace(sandbox.Home)
		writable = append(writable, v.home)
	}
	for intent, paths := range map[intent][]string{show: sandbox.Read, showWritable: writable} {
		for _, path := range paths {
			if _, err := os.Stat(path); err != nil {
				return nil, remedy.With(fmt.Errorf("a grant leads nowhere: %w", err),
					"Create it, or take it out of the confine block")
			}
			if target, _ := v.trace(path); target != path {
				return nil, remedy.With(fmt.Errorf("the grant %s leads to %s", path, target), "Grant that path instead")
			}
			wishes = append(wishes, wish{path, intent})
		}
	}
	return wishes, nil
}

// follow returns wishes for what paths lead to, and the links on the way.
// It does not follow a link in a write grant, which the program could have aimed anywhere.
func (v *view) follow(paths []string, grants []wish) (wishes []wish, links []link) {
	writable := func(link link) bool {
		return slices.ContainsFunc(grants, func(w wish) bool {
			return w.intent == showWritable && jail.Within(link.path, w.path)
		})
	}
	for _, path := range paths {
		target, way := v.trace(path)
		if !filepath.IsAbs(path) || target == "/" || !v.has(target) {
			continue
		}
		links = append(links, way...)
		if !slices.ContainsFunc(way, writable) {
			wishes = append(wishes, wish{target, show})
		}
	}
	return wishes, links
}

// system lays the tier's ground, and returns what else of the machine it shows.
func (v *view) system(sandbox Sandbox, command Command) []string {
	switch {
	case sandbox.Image != "":
		return nil
	case sandbox.Tier == stack.Standard:
		v.put(jail.ReadOnly, "/", "/")
		if target, _ := v.trace("/run"); v.has(target) {
			v.put(jail.Empty, target, "")
		}
		return slices.Concat([]string{command.Path}, sandbox.Project, machineFiles)
	case sandbox.Tier == stack.Project:
		return slices.Concat([]string{command.Path}, sandbox.Project, runtimeFiles, systemOnLinux)
	default:
		return append([]string{command.Path}, runtimeFiles...)
	}
}

// tempTrees shows, of the machine's /tmp, the entries that the start folder or a wish lies in: a project can live
// there.
func (v *view) tempTrees(dir string, wishes []wish) (trees []wish) {
	dir, _ = v.trace(dir)
	for _, w := range append([]wish{{dir, show}}, wishes...) {
		rest, inside := strings.CutPrefix(w.path, sharedTemp+"/")
		name, _, _ := strings.Cut(rest, "/")
		tree := filepath.Join(sharedTemp, name)
		if inside && v.has(tree) && !slices.Contains(trees, wish{tree, show}) &&
			!slices.Contains(wishes, wish{tree, hide}) {
			trees = append(trees, wish{tree, show})
		}
	}
	return trees
}

// grant fulfils wishes from the root down, so that the nearest one decides, except that reading never narrows writing.
func (v *view) grant(wishes []wish) {
	slices.SortFunc(wishes, func(a, b wish) int {
		return cmp.Or(cmp.Compare(a.path, b.path), cmp.Compare(a.intent, b.intent))
	})
	for i, w := range wishes {
		overruled := i+1 < len(wishes) && wishes[i+1].path == w.path
		// The rule for a folder's dot-files ends only at a mount.
		dotFiles := wish{DotFiles(filepath.Dir(w.path)), hide}
		isHidden := strings.HasPrefix(filepath.Base(w.path), ".") && w.intent != hide && slices.Contains(wishes, dotFiles)
		switch {
		case overruled, w.path == "/dev", jail.Within(w.path, "/proc"):
			// The machine's devices and processes are never shown.
		case w.intent == hide:
			v.hide(w.path)
		case w.intent == show && (isHidden || !v.shows(w.path)):
			v.put(jail.ReadOnly, w.path, w.path)
		case w.intent == showWritable && (isHidden || v.cover(w.path).Kind != jail.Writable):
			v.put(jail.Writable, w.path, w.path)
		}
	}
}

func (v *view) hide(path string) {
	if !v.shows(path) {
		return
	}
	v.hidden = append(v.hidden, path)
	info := v.look(path)
	if info == nil {
		return
	}
	if info.IsDir() {
		v.put(jail.Empty, path, "")
	} else {
		v.put(jail.Blocked, path, "")
	}
}

// link repeats those of the machine's links that are not in sight anyway.
func (v *view) link(links []link) {
	for _, link := range links {
		cover := v.cover(link.path)
		if cover.Path != link.path && (cover.Kind == jail.Empty || cover.Kind == jail.Scratch) {
			v.put(jail.Link, link.path, link.text)
		}
	}
}

func (v *view) put(kind jail.Kind, path, source string) {
	v.mounts[path] = jail.Mount{Kind: kind, Path: path, Source: source}
}

// cover returns the mount that a path lies in.
func (v *view) cover(path string) jail.Mount {
	for {
		if mount, found := v.mounts[path]; found || path == filepath.Dir(path) {
			return mount
		}
		path = filepath.Dir(path)
	}
}

// shows reports whether the program sees the machine's own file at a path.
func (v *view) shows(path string) bool {
	cover := v.cover(path)
	return cover.Kind == jail.Writable || cover.Kind == jail.ReadOnly && cover.Source == cover.Path
}

// leadsToMount reports whether a mount lies at or below a path.
func (v *view) leadsToMount(path string) bool {
	for below := range v.mounts {
		if jail.Within(below, path) {
			return true
		}
	}
	return false
}

// reaches reports whether a folder is in sight, if only as the way to something else.
func (v *view) reaches(dir string) bool {
	target, _ := v.trace(dir)
	return dir != "" && (v.shows(target) || v.leadsToMount(target))
}

// temp returns a private folder that does not last, even if the machine's /tmp is granted.
func (v *view) temp() string {
	if v.shows(sharedTemp) {
		return sharedMemory
	}
	return sharedTemp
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

func (v *view) sorted() []jail.Mount {
	return slices.SortedFunc(maps.Values(v.mounts), func(a, b jail.Mount) int { return cmp.Compare(a.Path, b.Path) })
}
