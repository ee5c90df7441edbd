// Package tools infers what a tool does from its name, its arguments' names and its definition.
package tools

import (
	"slices"
	"strings"

	"mcpm/guard/frame"
)

// Effect is what a tool's annotations say that the tool does.
type Effect uint8

// The effects that annotations can declare.
const (
	// Undeclared is the effect of a tool that has neither hint, or whose definition is unknown.
	Undeclared Effect = iota
	ReadOnly
	Additive
	Destructive
)

// EffectOf reads a definition's annotations, using the protocol's defaults: readOnlyHint is false, and
// destructiveHint is true. destructiveHint is ignored for a read-only tool.
func EffectOf(definition frame.Value) Effect {
	annotations := definition.Get("annotations")
	switch readOnly, destructive := string(annotations.Get("readOnlyHint")), string(annotations.Get("destructiveHint")); {
	case readOnly == "true":
		return ReadOnly
	case destructive == "false":
		return Additive
	case readOnly == "false", destructive == "true":
		return Destructive
	}
	return Undeclared
}

// MayDestroy is true unless the tool declares that it is read-only or only adds.
func (e Effect) MayDestroy() bool { return e == Undeclared || e == Destructive }

// Name holds the lower-case words of a tool's or an argument's name.
type Name []string

// Split splits a name into words, so that git_push, git-push, git.push and gitPush give the same result.
func Split(name string) Name {
	words, start := make(Name, 0, 4), 0
	for i := range len(name) + 1 {
		isSeparator := i == len(name) || !isLower(name[i]) && !isUpper(name[i]) && !isDigit(name[i])
		startsCamelWord := !isSeparator && i > 0 && isUpper(name[i]) && isLower(name[i-1])
		if !isSeparator && !startsCamelWord {
			continue
		}
		if i > start {
			words = append(words, strings.ToLower(name[start:i]))
		}
		start = i
		if isSeparator {
			start++
		}
	}
	return words
}

func isLower(c byte) bool { return c-'a' < 26 }
func isUpper(c byte) bool { return c-'A' < 26 }
func isDigit(c byte) bool { return c-'0' < 10 }

// Has reports whether the name contains any of the words.
func (n Name) Has(words ...string) bool {
	return slices.ContainsFunc(n, func(word string) bool { return slices.Contains(words, word) })
}

// Last returns the last word, which says what an argument is, as "path" does in file_path.
func (n Name) Last() string {
	if len(n) == 0 {
		return ""
	}
	return n[len(n)-1]
}

// IsContent reports whether an argument holds data to be written or sent, rather than an action or a location.
func (n Name) IsContent() bool {
	switch n.Last() {
	case "content", "contents", "body", "data", "json", "document", "documents", "value", "values", "message",
		"messages", "metadata":
		return true
	}
	return false
}

// IsPath reports whether an argument's name says that it is a file or a folder.
func (n Name) IsPath() bool {
	switch n.Last() {
	case "path", "paths", "file", "files", "filename", "filepath", "dir", "dirs", "directory", "directories", "folder",
		"cwd", "workdir":
		return true
	}
	return false
}
