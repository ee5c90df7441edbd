package ledger

import (
	"net/url"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
	"mcpm/spec/host"
)

const (
	// maxListLength limits each list of paths or hosts in a row.
	maxListLength = 16
	// maxValues limits how many of a call's values are examined.
	maxValues = 256
)

// Named holds the paths and hosts in a call's arguments. The server may well access others too.
type Named struct {
	// Read and Written hold cleaned paths, which are absolute if the [BaseDirs] are known.
	Read, Written []string
	// Hosts are in the notation of a confine block: NAME for ports 80 and 443, and otherwise NAME:PORT.
	Hosts []string
}

// BaseDirs holds the folders against which relative paths, and paths that start with ~, are resolved.
type BaseDirs struct{ Dir, Home string }

// Named finds the paths and hosts in a call, going by the names of its arguments. It does not look inside commands
// or content.
func (b BaseDirs) Named(tool string, effect tools.Effect, arguments frame.Value) Named {
	name := tools.Split(tool)
	f := finder{
		BaseDirs: b, writes: toolWrites(name, effect), copies: name.Has("copy", "cp", "upload"), valuesLeft: maxValues,
	}
	f.visit(nil, arguments)
	return f.Named
}

// toolWrites reports whether a tool writes, according to its annotations or, if it has none, its name.
func toolWrites(name tools.Name, effect tools.Effect) bool {
	if effect != tools.Undeclared {
		return effect != tools.ReadOnly
	}
	return name.Has("write", "edit", "create", "update", "delete", "remove", "rm", "move", "mv", "rename", "copy", "cp",
		"save", "append", "patch", "replace", "insert", "mkdir", "touch", "download", "export", "add", "commit",
		"checkout", "reset", "init", "clone", "pull", "merge")
}

// finder collects the paths and hosts of one call. writes is true if the tool writes to its paths, and copies is true
// if it only reads the source path.
type finder struct {
	BaseDirs
	Named
	writes, copies bool
	valuesLeft     int
}

// visit collects the paths and hosts in a value and in everything inside it. key is the name of the argument that holds
// the value.
func (f *finder) visit(key tools.Name, value frame.Value) {
	f.valuesLeft--
	if value.Kind() == frame.String && len(value) <= maxField {
		f.addValue(key, value.Text())
	}
	for element := range value.Elements() {
		if f.valuesLeft <= 0 {
			return
		}
		f.visit(key, element)
	}
	for name, member := range value.Members() {
		f.valuesLeft--
		if f.valuesLeft <= 0 {
			return
		}
		if len(name) > maxField {
			continue
		}
		if key := tools.Split(name.Text()); !key.IsContent() {
			f.visit(key, member)
		}
	}
}

// addValue records a string as a URL, a host or a path, if the argument's name suggests that it is one.
func (f *finder) addValue(key tools.Name, text string) {
	isSourceOrTarget := key.Has("source", "src", "from", "destination", "dest", "target", "to")
	switch isURL := strings.Contains(text, "://"); {
	case text == "" || strings.ContainsAny(text, "\n\x00"):
	case isURL &&
		(isSourceOrTarget || key.IsPath() ||
			key.Has("url", "urls", "uri", "uris", "endpoint", "link", "href", "remote", "repo", "repository")):
		f.addURL(key, text)
	case key.Last() == "host" || key.Last() == "hostname":
		f.addHost(text)
	case key.IsPath(), isSourceOrTarget && startsLikePath(filepath.ToSlash(text)):
		f.addPath(key, text)
	}
}

func startsLikePath(text string) bool {
	return filepath.IsAbs(text) ||
		strings.HasPrefix(text, "/") || strings.HasPrefix(text, "./") || strings.HasPrefix(text, "~/")
}

func (f *finder) addURL(key tools.Name, text string) {
	switch address, err := url.Parse(text); {
	case err != nil:
	case address.Scheme == "file":
		f.addPath(key, pathOf(address))
	default:
		f.addHost(address.Host)
	}
}

// pathOf returns the path in a file URL. On Windows, the URL has a slash before a drive, and its host is a file server.
func pathOf(address *url.URL) string {
	switch path := strings.TrimPrefix(address.Path, "/"); {
	case filepath.VolumeName(path) != "":
		return path
	case filepath.VolumeName(address.Host) != "": // Many programs write file://C:/ with a slash too few.
		return address.Host + address.Path
	case runtime.GOOS == "windows" && address.Host != "" && address.Host != "localhost":
		return "//" + address.Host + address.Path
	}
	return address.Path
}

func (f *finder) addHost(text string) {
	if pattern, err := host.Parse(text); err == nil && !pattern.Wildcard() {
		f.Hosts = appendNew(f.Hosts, Host(pattern.String()))
	}
}

// Host drops the port from NAME:PORT if it is 80 or 443, which a confine block's NAME implies.
func Host(destination string) string {
	pattern, err := host.Parse(destination)
	if err != nil || pattern.Port != 80 && pattern.Port != 443 {
		return destination
	}
	pattern.Port = 0
	return pattern.String()
}

// addPath resolves a path, and records it as read or written.
func (f *finder) addPath(key tools.Name, path string) {
	path = filepath.ToSlash(path)
	switch {
	case filepath.IsAbs(path):
		path = filepath.Clean(path)
	case strings.HasPrefix(path, "/"): // On Windows, such a path is on the current drive.
		path = filepath.Clean(filepath.VolumeName(f.Dir) + path)
	case f.Home != "" && (path == "~" || strings.HasPrefix(path, "~/")):
		path = filepath.Join(f.Home, path[1:])
	default:
		path = filepath.Join(f.Dir, path)
	}
	if f.writes && (!f.copies || !key.Has("source", "src", "from")) {
		f.Written = appendNew(f.Written, path)
	} else {
		f.Read = appendNew(f.Read, path)
	}
}

// appendNew appends text, unless the list is full or has it already.
func appendNew(list []string, text string) []string {
	if len(list) == maxListLength || slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}
