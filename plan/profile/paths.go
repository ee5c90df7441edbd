package profile

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/spec/stack"
)

func looksLikePath(value stack.Text) bool {
	return slices.ContainsFunc([]string{"/", "./", "../", "~/", "${path."}, func(start string) bool {
		return strings.HasPrefix(string(value), start)
	})
}

// isAbsolute recognises both Unix and Windows paths, because a stack is shared between systems. A path that starts
// with a reference counts as absolute.
func isAbsolute(text stack.Text) bool {
	return strings.HasPrefix(string(text), "/") || strings.HasPrefix(string(text), `\`) ||
		strings.HasPrefix(string(text), "${") || len(text) > 2 && text[1] == ':'
}

// absolute makes a path absolute, as the server would.
func (d *deriver) absolute(text stack.Text) stack.Text {
	base := d.cwd
	switch rest, inHome := strings.CutPrefix(string(text)+"/", "~/"); {
	case inHome:
		base, text = stack.RefHome.Text(), stack.Text(rest)
	case isAbsolute(text):
		return text
	case base == "":
		base = stack.RefRoot.Text()
	}
	if relative := path.Clean(string(text)); relative != "." {
		return base + "/" + stack.Text(relative)
	}
	return base
}

// addPath grants the file or folder in a setting's value.
func (d *deriver) addPath(s Setting, given givenValue) {
	if s.RelativeToPackage && !isAbsolute(given.value) {
		return
	}
	name, grant := label(given.name), d.absolute(given.value)
	if slices.Contains(grant.Refs(), stack.RefProject) {
		d.doubt(Limited, "%s follows the client's project, which is never your home folder or one above it", name)
	}
	if s.Kind == dataFile {
		grant = parent(grant)
	}
	if grant == "" || given.value == "" || strings.ContainsAny(string(grant), "*"+unknownPart) ||
		given.value == inheritedValue || len(stack.SecretsIn([]stack.Text{grant})) > 0 {
		d.doubt(UnknownPath, "mcpm cannot see which path %s names", name)
		return
	}
	switch s.Kind {
	case read:
		d.Read = append(d.Read, grant)
	case socket:
		d.Sockets = append(d.Sockets, grant)
	case browser:
		d.addBrowser(name, grant)
	default:
		d.addWritable(s.Kind, name, grant)
	}
}

// parent returns the folder of a path, or "" if the path has no separator.
func parent(file stack.Text) stack.Text {
	return file[:max(strings.LastIndexAny(string(file), `/\`), 0)]
}

// resolve returns a grant's path on this machine, or "" if the path depends on a variable.
func (site Site) resolve(grant stack.Text) string {
	bound := grant.Bind(stack.RefRoot, site.Root).Bind(stack.RefProject, site.Root).Bind(stack.RefHome, site.Home)
	if len(bound.Refs()) > 0 {
		return ""
	}
	resolved, _ := disk.Resolve(bound.String()) // The plan reports a path that cannot be resolved.
	return resolved
}

// addWritable grants a path for writing, and adds a doubt if a sandbox cannot allow that on this machine.
func (d *deriver) addWritable(kind Kind, name string, grant stack.Text) {
	resolved := d.site.resolve(grant)
	switch _, err := os.Stat(resolved); {
	case resolved == "":
	case d.isProtected(resolved):
		d.doubt(Unconfinable, "%s is in a folder that every sandbox protects", name)
	case kind == dataFile && d.isShared(resolved):
		d.doubt(UnknownPath, "for the file in %s, it would have to write a folder that all programs share", name)
		return
	case err != nil && kind != output:
		d.doubt(Limited, "the folder for %s does not exist yet, and a confined server cannot create it", name)
	}
	d.Write = append(d.Write, grant)
}

// isShared reports whether a folder is or contains one that all programs share, such as the home folder or ~/.config.
func (d *deriver) isShared(resolved string) bool {
	return slices.ContainsFunc(confine.SharedInHome, func(name string) bool {
		_, contains := disk.Within(resolved, d.site.resolve(stack.RefHome.Text()+"/"+stack.Literal(name)))
		return contains
	})
}

// isProtected reports whether a path is inside the folder of a client, a shell or git, which no grant makes writable.
func (d *deriver) isProtected(resolved string) bool {
	protected := clients.UserPaths(clients.Machine{OS: d.site.OS, Home: d.site.Home, Getenv: d.site.Getenv})
	protected = append(protected, confine.StartupPaths(d.site.OS, d.site.Home)...)
	for _, name := range append(clients.ProjectPaths(), ".git", ".githooks", ".husky") {
		protected = append(protected, filepath.Join(d.site.Root, filepath.FromSlash(name)))
	}
	return slices.ContainsFunc(protected, func(folder string) bool {
		_, inside := disk.Within(d.site.resolve(stack.Literal(folder)), resolved)
		return inside
	})
}

// addBrowser grants the installation of a browser, unless it is in the system's folders.
func (d *deriver) addBrowser(name string, program stack.Text) {
	resolved := d.site.resolve(program)
	// A stack that is written on Windows may name the browser of a Linux machine.
	switch slashed := filepath.ToSlash(resolved); {
	case isSnap(slashed):
		d.doubt(Unconfinable, "the browser in %s is a snap, which cannot start in a sandbox", name)
	case resolved == "" || strings.HasPrefix(slashed, "/usr/") || strings.HasPrefix(slashed, "/opt/"):
	case filepath.Dir(resolved) == d.site.resolve(parent(program)):
		d.Read = append(d.Read, parent(program))
	default:
		d.Read = append(d.Read, program, stack.Literal(filepath.Dir(resolved)))
	}
}

// isSnap reports whether a program with its symlinks resolved is started by Ubuntu's snap service.
func isSnap(resolved string) bool {
	return strings.HasPrefix(resolved, "/snap/") || filepath.Base(resolved) == "snap"
}
