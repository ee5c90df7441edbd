package mcp

import (
	"bytes"

	"mcpm/guard/frame"
)

// AddNote returns the edit that adds a block of text to the end of a tool's result, where a model reads it. It returns
// nil if the result has no list of content.
func AddNote(result frame.Value, note string) []frame.Edit {
	content := result.Get("content")
	if content.Kind() != frame.Array {
		return nil
	}
	block := frame.NewObject(frame.Field("type", frame.NewString("text")), frame.Field("text", frame.NewString(note)))
	// The new block needs a comma before it if the list is not empty.
	for range content.Elements() {
		block = append(frame.Value(","), block...)
		break
	}
	closingBracket := content[len(content)-1:]
	return []frame.Edit{{Old: closingBracket, New: append(block, ']')}}
}

// IsError reports whether a result has isError set. For speed it searches only the two ends of a long result, since
// the flag comes before or after the content.
func IsError(result frame.Value) bool {
	const endSize = 4 << 10
	if len(result) <= 2*endSize {
		return string(result.Get("isError")) == "true"
	}
	for _, part := range [...][]byte{result[len(result)-endSize:], result[:endSize]} {
		if _, afterKey, found := bytes.Cut(part, []byte(`"isError"`)); found {
			return bytes.HasPrefix(bytes.TrimLeft(afterKey, ": \t"), []byte("true"))
		}
	}
	return false
}
