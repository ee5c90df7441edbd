package skill

import (
	"fmt"
	"strings"

	"mcpm/guard/frame"
	"mcpm/guard/pins"
	"mcpm/providers/skills"
	"mcpm/spec/lazy"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// fileKind labels the files of a skill in a diff.
const fileKind pins.Kind = "file"

var indentation = lazy.Regexp(`(?m)^[ \t]+`)

// diffText returns each changed sentence. If the earlier files are not known, every file is shown as new.
func diffText(before, after lock.Pinned) []pins.Difference {
	if before.Pin.Contents.Digest() == after.Pin.Contents.Digest() && before.Files != nil {
		return nil
	}
	old, _ := skills.Locked(before)
	next, _ := skills.Locked(after) // Reading its text has already shown that it is valid.
	return pins.Compare(catalogOf(old), catalogOf(next))
}

// catalogOf presents files as definitions, so that they are compared as tools are.
func catalogOf(files skills.Files) pins.Catalog {
	var definitions []pins.Definition
	for _, name := range sorted.Keys(files) {
		text, isText := files.Text(name)
		if !isText {
			text = fmt.Sprintf("%d bytes of data, with the hash %s", len(files[name].Data), files[name].Sum().Digest)
		} else if !skills.IsProse(name) {
			// Make indentation visible, because it has a meaning in code and the comparison ignores white space.
			text = indentation().ReplaceAllStringFunc(text, strings.NewReplacer(" ", "·", "\t", "→").Replace)
		}
		value := frame.NewObject(frame.Field("description", frame.NewString(text)))
		if files[name].Executable {
			value = value.With(frame.Field("mode", frame.NewString("can be executed")))
		}
		definitions = append(definitions, pins.Definition{Key: pins.Key{Kind: fileKind, Name: name}, JSON: string(value)})
	}
	return pins.NewCatalog(definitions, nil)
}
