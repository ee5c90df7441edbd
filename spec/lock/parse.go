package lock

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/scanner"
	"time"

	"github.com/hashicorp/hcl/v2"

	"mcpm/spec/diag"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
	"mcpm/spec/syntax"
)

// MaxFileSize is the size in bytes of the largest lock that mcpm reads. It exceeds the limit for a stack because a
// pin is several times as long as its server block.
const MaxFileSize = 16 << 20

// MaxTotalSize limits the total size of the files that a lock names, because all of them are in memory at once.
const MaxTotalSize = 256 << 20

// ErrMergeConflict is the error for a lock with git's merge markers in it. [SplitConflict] returns the two locks
// that were being merged.
var ErrMergeConflict = errors.New("unresolved merge conflict")

// Parse reads a lock. An error is [ErrMergeConflict] or a [*diag.Error].
func Parse(data []byte) (Lock, error) { return parse(data, nil) }

// parse is like [Parse], and calls onBlock, if it is set, with the name and text of each block. A module's name is its
// [ModuleDir]. The text starts where the previous block ends, so it includes the blank lines and comments above the
// block.
func parse(data []byte, onBlock func(name string, text []byte)) (Lock, error) {
	if len(data) > MaxFileSize {
		return Lock{}, &diag.Error{Diagnostics: hcl.Diagnostics{
			diag.At(syntax.Start(FileName), fmt.Sprintf("The lock is larger than %d MiB", MaxFileSize>>20), restoreAdvice),
		}}
	}
	if marker, found := syntax.FindConflict(FileName, data); found {
		return Lock{}, fmt.Errorf(`%s:%d: %w; run "mcpm lock" to repair it`, FileName, marker.Start.Line, ErrMergeConflict)
	}
	file := diag.File{Name: FileName, Data: data}
	r := newReader(file.Text())
	if len(bytes.TrimSpace(file.Text())) == 0 {
		r.fail(syntax.Start(FileName), "The lock is empty")
	}
	r.formatVersion()
	offsets := offsetMapper{data: bytes.TrimPrefix(data, []byte(diag.BOM))}
	lock := r.blocks(func(name string, start, end int) {
		if onBlock != nil {
			onBlock(name, offsets.data[offsets.inData(start):offsets.inData(end)])
		}
	})
	if r.problem != nil {
		// A wrong encoding is reported in preference, because it is the cause of any other problem.
		r.problem = cmp.Or(syntax.CheckEncoding(FileName, data), r.problem)
		return Lock{}, &diag.Error{Diagnostics: hcl.Diagnostics{r.problem}, Files: []diag.File{file}}
	}
	return lock, nil
}

// offsetMapper finds places in a file by their offsets in its text, in which each CRLF has become LF.
type offsetMapper struct {
	data                   []byte
	textOffset, dataOffset int
}

// inData converts an offset in the text to an offset in the data. Successive offsets must not decrease.
func (m *offsetMapper) inData(textOffset int) int {
	for ; m.textOffset < textOffset; m.textOffset++ {
		if bytes.HasPrefix(m.data[m.dataOffset:], []byte("\r\n")) {
			m.dataOffset++
		}
		m.dataOffset++
	}
	return m.dataOffset
}

// formatVersion reads the format_version attribute, which comes first in every version of the format.
func (r *reader) formatVersion() {
	r.expectKeyword("format_version")
	r.expectPunctuation('=')
	switch version := r.integer(); {
	case version > FormatVersion:
		r.report(diag.At(r.lastRange, "The lock was written by a newer mcpm",
			fmt.Sprintf("It has format version %d and this mcpm reads up to version %d. Upgrade mcpm.", version,
				FormatVersion)))
	case version < 1:
		r.fail(r.lastRange, "Invalid format_version")
	}
}

// blocks reads the rest of the file, and calls onBlock with the name and the offsets of each block.
func (r *reader) blocks(onBlock func(name string, start, end int)) Lock {
	lock := Lock{Pins: map[string]Pin{}, Captures: map[string]Capture{}}
	modules, skills := Lock{Pins: map[string]Pin{}}, Lock{Pins: map[string]Pin{}}
	for r.moreBefore(scanner.EOF) {
		var name string
		start := r.lastRange.End.Byte
		switch r.scanner.TokenText() {
		case "module":
			r.advance()
			name = ModuleDir(r.block(modules, "Module"))
			lock.Modules = modules.Pins
		case "skill":
			r.advance()
			name = SkillDir(r.block(skills, "Skill"))
			lock.Skills = skills.Pins
		default:
			r.expectKeyword("server")
			name = r.block(lock, "Server")
		}
		if r.problem == nil {
			onBlock(name, start, r.lastRange.End.Byte)
		}
	}
	return lock
}

// block reads a block into lock, and returns its label. kind is "Server", "Module" or "Skill", for use in
// messages. A tools attribute is accepted only if lock.Captures is not nil.
func (r *reader) block(lock Lock, kind string) string {
	label := r.string()
	if lock.Pins[label].Source != "" || lock.Captures[label].State != "" {
		r.fail(r.lastRange, fmt.Sprintf("%s %q is pinned twice", kind, label))
	} else if stack.CheckName(label) != nil {
		r.fail(r.lastRange, "Invalid "+strings.ToLower(kind)+" name")
	}
	var pin Pin
	var attributes []string
	header := r.lastRange
	for r.expectPunctuation('{'); r.moreBefore('}'); {
		name := r.expect(scanner.Ident, "an attribute or }")
		rng := r.lastRange
		if slices.Contains(attributes, name) {
			r.fail(rng, fmt.Sprintf("%q is set twice", name))
		}
		attributes = append(attributes, name)
		r.expectPunctuation('=')
		if name == "tools" && lock.Captures != nil {
			lock.Captures[label] = r.capture(rng)
		} else {
			r.attribute(&pin, name, rng)
		}
	}
	if slices.Equal(attributes, []string{"tools"}) {
		return label // A server without a package, such as a command or a URL, has a capture and no pin.
	}
	if pin.Source == "" || pin.Version == "" || pin.Digest == "" {
		r.fail(header, "A pin needs a source, a version and a digest")
	}
	if pin.IsSkill() != (kind == "Skill") {
		r.fail(header, "The pin of a skill, and no other, has contents")
	}
	lock.Pins[label] = pin
	return label
}

func (r *reader) capture(rng hcl.Range) Capture {
	var capture Capture
	r.fields(rng, capture.fields())
	if !capture.isValid() {
		r.fail(rng, "Tools need a state and their inputs, and a digest if they were listed")
	}
	return capture
}

// attribute reads the value of the named attribute into pin. rng is the position of the name.
func (r *reader) attribute(pin *Pin, name string, rng hcl.Range) {
	switch name {
	case "source":
		pin.Source = r.string()
	case "version":
		pin.Version = r.string()
	case "tag":
		pin.Tag = r.string()
	case "path":
		pin.Path = r.string()
	case "contents":
		pin.Contents = r.contents(rng)
	case "digest":
		pin.Digest = r.string()
	case "released":
		pin.Released = r.time()
	case "claim":
		r.fields(rng, pin.RegistryEntry.fields())
		if pin.RegistryEntry.Name == "" || pin.RegistryEntry.Version == "" {
			r.fail(rng, "A claim needs a name and a version")
		}
	case "provenance":
		r.fields(rng, pin.Provenance.fields())
		if !pin.Provenance.isConsistent() {
			r.fail(rng, "Provenance is verified and has a builder, absent and has none, or unavailable")
		}
	case "bins":
		pin.Bins = r.stringMap()
		r.checkPaths(rng, maps.Values(pin.Bins), staysInside, "Program %q is outside its package")
	case "overrides":
		pin.Overrides = r.stringMap()
	case "files":
		pin.Files = r.stringMap()
		if pin.Files[ToolsName] != "" {
			r.fail(rng, ToolsName+" belongs under tools")
		}
		r.checkPaths(rng, maps.Keys(pin.Files), isFileName, "Invalid file name %q")
	default:
		r.fail(rng, fmt.Sprintf("Unknown attribute %q", name))
	}
}

// fields reads a map of strings into the given Go fields, and rejects any other key.
func (r *reader) fields(rng hcl.Range, targets fields) {
	values := r.stringMap()
	for _, key := range sorted.Keys(values) {
		if targets[key] == nil {
			r.fail(rng, fmt.Sprintf("Unknown key %q", key))
			return
		}
		*targets[key] = values[key]
	}
}

func (r *reader) time() time.Time {
	parsed, err := time.Parse(time.RFC3339, r.string())
	if err != nil {
		r.fail(r.lastRange, "Expected a time such as 2026-01-31T12:00:00Z")
	}
	return parsed.UTC()
}
