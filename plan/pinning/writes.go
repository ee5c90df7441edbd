package pinning

import (
	"slices"

	"mcpm/providers/disk"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// Write is the new content for one file of the lock.
type Write struct {
	Path    string
	Content disk.Content
	// Base, if set, is the content that the file must still have when it is written.
	Base *disk.Content
}

// Writes lists the file changes that give the lock the pins of these servers, modules and skills, and these captures.
// If reformat is true, stack.lock.hcl gets its canonical form. Otherwise only changed blocks are rewritten.
func (c Current) Writes(servers, modules, skills Set, captures Captures, reformat bool) []Write {
	contents := map[string]disk.Content{}
	changed := slices.Contains([]bool{
		c.captureWrites(captures, contents),
		pinWrites(c.candidates, servers, c.path, contents),
		pinWrites(c.modules, modules, func(name, file string) string { return c.path(lock.ModuleDir(name), file) },
			contents),
		pinWrites(c.skills, skills, func(name, file string) string { return c.path(lock.SkillDir(name), file) }, contents),
	}, true)

	var writes []Write
	for _, path := range sorted.Keys(contents) {
		writes = append(writes, Write{Path: path, Content: contents[path]})
	}
	if changed || reformat {
		if nextLock := lockOf(servers, modules, skills, captures); !nextLock.IsWrittenAs(c.file.Data) {
			text := nextLock.Bytes()
			if !reformat {
				text = nextLock.BytesKeeping(c.file.Data)
			}
			writes = append(writes, Write{Path: c.file.Path, Content: disk.Present(text), Base: &c.file.Content})
		}
	}
	return writes
}

// pinWrites adds to contents the file changes that replace the existing pins with next. It reports whether any pin
// changes. path gives the place of one of a pin's files. A file that is to be deleted gets the zero Content.
func pinWrites(
	existing map[string][]candidate, next Set, path func(name, file string) string, contents map[string]disk.Content,
) bool {
	changed := len(next) != len(existing)
	for name, candidates := range existing {
		if pinned, kept := next[name]; kept && len(candidates) == 1 && pinned.Pin.Equal(candidates[0].Pin) {
			continue
		}
		changed = true
		for _, old := range candidates {
			for file := range old.Pin.Files {
				if _, kept := next[name].Pin.Files[file]; !kept {
					contents[path(name, file)] = disk.Content{}
				}
			}
		}
	}
	for name, pinned := range next {
		if containsPin(existing[name], pinned.Pin) {
			continue
		}
		for file, data := range pinned.Files {
			contents[path(name, file)] = disk.Present(data)
		}
	}
	return changed
}

func (s Set) pins() map[string]lock.Pin {
	pins := make(map[string]lock.Pin, len(s))
	for name, pinned := range s {
		pins[name] = pinned.Pin
	}
	return pins
}

func lockOf(servers, modules, skills Set, captures Captures) lock.Lock {
	result := lock.Lock{
		Pins: servers.pins(), Modules: modules.pins(), Skills: skills.pins(), Captures: map[string]lock.Capture{},
	}
	for name, captured := range captures {
		result.Captures[name] = captured.Capture
	}
	return result
}
