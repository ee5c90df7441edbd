// Package lock is the format of stack.lock.hcl and the files beside it.
//
// A lock holds evidence only, in one canonical form: no mirror's address, no
// path of a machine, no time of writing. The package turns bytes into pins and
// back; it touches no disk.
package lock

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"strings"
	"time"
)

// The lock's file and folder, in the stack's root folder.
const (
	FileName = "stack.lock.hcl"
	DirName  = "stack.lock.d"
)

// Lock holds, by server name, a pin for each that comes from a package and a capture for each that was asked for
// its tools.
type Lock struct {
	Pins     map[string]Pin
	Captures map[string]Capture
	// Modules is by module name.
	Modules map[string]Pin
}

// Pin fixes the bytes of one server.
type Pin struct {
	Source  string `json:"source"`
	Version string `json:"version"`
	// Tag is the registry tag that Version was found by, if the stack names one.
	Tag string `json:"tag,omitempty"`
	// Digest is the hash of the top package, in its ecosystem's notation.
	Digest string `json:"digest"`
	// Released is zero if the registry does not say.
	Released time.Time `json:"released,omitzero"`
	// Bins maps the name of each program to its path inside the package.
	Bins      map[string]string `json:"bins,omitempty"`
	Overrides map[string]string `json:"overrides,omitempty"`
	// Claim is set if the stack names the server by its entry in an MCP registry.
	Claim RegistryEntry `json:"claim,omitzero"`
	// Provenance is zero for a pin that has no bytes to sign.
	Provenance Provenance `json:"provenance,omitzero"`
	// Files maps the name of each file in the server's folder to its [FileDigest].
	Files map[string]string `json:"files"`
}

// Equal reports whether two pins say the same. An empty map equals none, and
// the zone of a time does not count.
func (p Pin) Equal(o Pin) bool {
	return p.Source == o.Source && p.Version == o.Version && p.Tag == o.Tag && p.Digest == o.Digest &&
		p.Released.Equal(o.Released) && p.Claim == o.Claim && p.Provenance == o.Provenance &&
		maps.Equal(p.Bins, o.Bins) && maps.Equal(p.Overrides, o.Overrides) && maps.Equal(p.Files, o.Files)
}

// SamePackage reports whether two pins are of one package, however the stack
// spells it. PyPI ignores case and punctuation, and extras choose no other package.
func (p Pin) SamePackage(o Pin) bool {
	canonical := func(source string) string {
		if !strings.HasPrefix(source, "pypi:") {
			return source
		}
		name, _, _ := strings.Cut(strings.ToLower(source), "[")
		return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_.", r) }), "-")
	}
	return canonical(p.Source) == canonical(o.Source)
}

// Files is the content of a server's folder, by file name.
type Files map[string][]byte

// Pinned is a pin together with the files that it names.
type Pinned struct {
	Pin   Pin   `json:"pin"`
	Files Files `json:"files,omitempty"`
}

// FilePath returns where a server's file is kept, from the stack's root, with slashes.
func FilePath(server, name string) string { return path.Join(DirName, server, name) }

// ModuleDir is what stands for a module where [FilePath] takes a server. No server's name has a dot.
func ModuleDir(module string) string { return "module." + module }

// FileDigest hashes a file of the lock. Line ends do not count, because git
// may convert them on checkout.
func FileDigest(content []byte) string {
	if bytes.IndexByte(content, '\r') >= 0 { // Replacing would copy it in any case.
		content = bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(content))
}

// Digests returns the value for [Pin.Files].
func (f Files) Digests() map[string]string {
	digests := make(map[string]string, len(f))
	for name, content := range f {
		digests[name] = FileDigest(content)
	}
	return digests
}
