package configfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
)

// entryProblems describes each part of an entry that the client rejects or ignores, and how to correct it.
func (f *Format) entryProblems(entry *tree.Node) []string {
	if entry.Kind != tree.Map {
		return nil // Such an entry is not reported, because people write strings as a substitute for comments.
	}
	keys, commandKey := entry, f.commandKey()
	if nested := tree.Value(entry, f.Nested); nested != nil && nested.Kind == tree.Map {
		keys, commandKey = nested, cmp.Or(f.NestedCommand, commandKey)
	}
	problems := slices.Concat(f.misnamedKeys(keys, commandKey), f.mistypedValues(keys, commandKey))
	if len(problems) > 0 {
		return problems
	}
	return f.transportProblems(f.Read(entry), tree.TextOf(keys, keyType))
}

// misnamedKeys describes each key that has another client's spelling. keys is the map with the entry's settings.
func (f *Format) misnamedKeys(keys *tree.Node, commandKey string) []string {
	var problems []string
	check := func(correct string, spellings ...string) {
		for _, wrong := range spellings {
			if wrong != correct && !tree.IsEmpty(keys.Get(wrong)) && keys.Get(correct) == nil {
				problems = append(problems, fmt.Sprintf("the client does not read %q; rename it to %q", wrong, correct))
			}
		}
	}
	check(commandKey, "command", "cmd")
	check(f.envKey(), "env", "envs", "environment")
	if tree.Value(keys, f.OtherURL) == nil && tree.Value(keys, commandKey) == nil {
		check(f.urlKey(), "url", "uri", "serverUrl", "httpUrl")
	}
	if f.HeadersIn == "" {
		check(f.headersKey(), "headers", "http_headers")
	}
	if !f.CommandHasArgs {
		check(keyArgs, "arguments")
	} else if !tree.IsEmpty(keys.Get(keyArgs)) {
		problems = append(problems,
			fmt.Sprintf("the client does not read %q; move its items into the list %q", keyArgs, commandKey))
	}
	return problems
}

// mistypedValues finds the values that are not the string, list of strings or map of strings that the client expects.
func (f *Format) mistypedValues(keys *tree.Node, commandKey string) []string {
	commandKind := tree.String
	if f.CommandHasArgs {
		commandKind = tree.List
	}
	problems := slices.Concat(
		mistyped(tree.Value(keys, commandKey), commandKind),
		mistyped(tree.Value(keys, f.envKey()), tree.Map),
		mistyped(tree.Value(keys, f.PassEnv), tree.List),
		mistyped(tree.Value(f.headersHolder(keys), f.headersKey()), tree.Map),
	)
	if !f.CommandHasArgs {
		problems = append(problems, mistyped(tree.Value(keys, keyArgs), tree.List)...)
	}
	for _, key := range []string{keyType, keyCwd, f.urlKey(), f.OtherURL} {
		problems = append(problems, mistyped(tree.Value(keys, key), tree.String)...)
	}
	return problems
}

// mistyped describes how n differs from the wanted kind: a string, or a list or map of strings. n may be nil.
func mistyped(n *tree.Node, wantedKind tree.Kind) []string {
	switch {
	case n == nil:
		return nil
	case n.Kind != wantedKind && wantedKind == tree.List:
		return []string{fmt.Sprintf("%q is not a list; write it in brackets, a word to each item", n.Key)}
	case n.Kind != wantedKind && wantedKind == tree.Map:
		return []string{fmt.Sprintf("%q is not a map; write it as names with their values", n.Key)}
	case n.Kind != wantedKind:
		return []string{notAString(fmt.Sprintf("%q", n.Key), n)}
	}
	var problems []string
	for i, child := range n.Children {
		switch {
		case child.Kind == tree.String:
		case wantedKind == tree.List:
			problems = append(problems, notAString(fmt.Sprintf("item %d of %q", i+1, n.Key), child))
		default:
			problems = append(problems, notAString(fmt.Sprintf("%q in %q", child.Key, n.Key), child))
		}
	}
	return problems
}

func notAString(description string, n *tree.Node) string {
	switch n.Kind {
	case tree.Literal:
		return description + " is not a string; put its value in quotes"
	case tree.Null:
		return description + " has no value; give it one in quotes, or remove it"
	default:
		return description + " is not a string; write it as one text in quotes"
	}
}

// transportProblems describes an entry whose keys are each valid but contradict each other.
func (f *Format) transportProblems(e Entry, typeName string) []string {
	_, isKnownType := f.transport(e, typeName)
	names := f.Stdio
	if e.URL != "" {
		names = f.HTTP
	}
	switch {
	case e.Command == "" && e.URL == "":
		return nil // This is valid: it may hold an extension's settings, or disable an entry of another scope.
	case e.Command != "" && e.URL != "":
		return []string{fmt.Sprintf("it has both %q and %q; remove one", f.commandKey(), f.urlKey())}
	case isKnownType && e.Malformed:
		return []string{"it says in two ways what to start; remove one"}
	case isKnownType:
		return nil
	case len(names) == 0:
		return []string{"the client takes no URL in this file; start the server with a command"}
	case names[0] == "":
		return []string{fmt.Sprintf("its %q does not match its other keys; remove that key", keyType)}
	case typeName == "":
		return []string{fmt.Sprintf("%s; add one with the value %q", missingType, names[0])}
	}
	return []string{fmt.Sprintf("its %q does not match its other keys; set that to %q", keyType, names[0])}
}

// missingType starts the message about an entry that needs a type and has none.
const missingType = `it has no "` + keyType + `"`

// OnlyLacksType reports whether the entry has a URL, and its only problem is that it does not name its transport.
func (l Listed) OnlyLacksType() bool {
	return l.Entry.URL != "" && l.Entry.Transport == "" && len(l.Problems) == 1 &&
		strings.HasPrefix(l.Problems[0], missingType)
}
