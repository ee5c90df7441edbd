// Package lock defines the format of stack.lock.hcl and of the files in stack.lock.d.
//
// A lock has one canonical form, and holds no mirror's address and no local path. The only value that depends on who
// wrote it is the date of a bundle, or of an image without a verified signature. The package converts between bytes and
// pins, and does no I/O.
//
// The parser is written by hand because every command reads the lock, and HCL's parser takes ten times as long.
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

// These are the lock's file and folder, in the stack's root folder.
const (
	FileName = "stack.lock.hcl"
	DirName  = "stack.lock.d"
)

// Lock holds, by server name, a pin for each server that comes from a package and a capture for each server that
// was asked for its tools.
type Lock struct {
	Pins     map[string]Pin
	Captures map[string]Capture
	// Modules holds the pins of modules, by module name.
	Modules map[string]Pin
	// Skills holds the pins of skills, by skill name.
	Skills map[string]Pin
}

// Pin identifies the exact bytes of one server, module or skill.
type Pin struct {
	Source  string `json:"source"`
	Version string `json:"version"`
	// Tag is the registry tag that Version was found by, if the stack names one.
	Tag string `json:"tag,omitempty"`
	// Digest is the hash of the server's own package, in its ecosystem's notation.
	Digest string `json:"digest"`
	// Released is zero if the registry does not say. An image or a bundle has no release date, so its Released is the
	// time of its verified signature, or else the time when mcpm first saw its digest.
	Released time.Time `json:"released,omitzero"`
	// Bins maps the name of each program to its path inside the package.
	Bins map[string]string `json:"bins,omitempty"`
	// Overrides holds the versions that the stack forced on dependencies when the pin was made.
	Overrides map[string]string `json:"overrides,omitempty"`
	// RegistryEntry is the MCP registry entry that resolved to this pin, if the stack names the server by such an entry.
	RegistryEntry RegistryEntry `json:"claim,omitzero"`
	// Provenance is zero for a pin without a package, such as a registry entry for a URL.
	Provenance Provenance `json:"provenance,omitzero"`
	// Path is a skill's folder inside its package, and Contents lists the files in that folder.
	Path     string   `json:"path,omitempty"`
	Contents Contents `json:"contents,omitempty"`
	// Files maps the name of each file in the server's folder to its [FileDigest].
	Files map[string]string `json:"files"`
}

// Equal reports whether two pins are the same. An empty map equals nil, and time zones are ignored.
func (p Pin) Equal(other Pin) bool {
	return p.Source == other.Source && p.Version == other.Version && p.Tag == other.Tag && p.Digest == other.Digest &&
		p.Released.Equal(other.Released) && p.RegistryEntry == other.RegistryEntry && p.Provenance == other.Provenance &&
		maps.Equal(p.Bins, other.Bins) && maps.Equal(p.Overrides, other.Overrides) && maps.Equal(p.Files, other.Files) &&
		p.Path == other.Path && maps.Equal(p.Contents, other.Contents)
}

// IsImage reports whether the pin is for a container image.
func (p Pin) IsImage() bool { return strings.HasPrefix(p.Source, "oci:") }

// IsBundle reports whether the pin is for an MCP bundle.
func (p Pin) IsBundle() bool { return strings.HasPrefix(p.Source, "mcpb:") }

// HasNoRegistryDate reports whether the pin is of a kind for which no registry gives a release date. See
// [Pin.Released].
func (p Pin) HasNoRegistryDate() bool { return p.IsImage() || p.IsBundle() }

// SamePackage reports whether two pins are for the same package, however the stack spells it. For PyPI it ignores
// case, punctuation and extras.
func (p Pin) SamePackage(other Pin) bool {
	canonical := func(source string) string {
		if !strings.HasPrefix(source, "pypi:") {
			return source
		}
		name, _, _ := strings.Cut(strings.ToLower(source), "[")
		return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-_.", r) }), "-")
	}
	return canonical(p.Source) == canonical(other.Source)
}

// Files maps the name of each file in a server's lock folder to its content.
type Files map[string][]byte

// Pinned is a pin together with the content of the files in [Pin.Files].
type Pinned struct {
	Pin   Pin   `json:"pin"`
	Files Files `json:"files,omitempty"`
}

// FilePath returns the slash-separated path of a server's file, relative to the stack's root.
func FilePath(server, name string) string { return path.Join(DirName, server, name) }

// ModuleDir returns the name to pass to [FilePath] for a module. It cannot clash with a server's name, which has no
// dot.
func ModuleDir(module string) string { return "module." + module }

// FileDigest hashes a file of the lock. It treats CRLF as LF, because git may convert line endings on checkout.
func FileDigest(content []byte) string {
	if bytes.IndexByte(content, '\r') >= 0 { // ReplaceAll would copy the content even without a match.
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
