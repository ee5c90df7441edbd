package clients

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpm/providers/clients/tree"
)

// faults says what a client refuses or passes over in an entry, and how to correct it.
func (f *Format) faults(entry *tree.Node) []string {
	if entry.Kind != tree.Map {
		return nil // People leave comments there as strings.
	}
	keys, commandKey := entry, f.commandKey()
	if nested := get(entry, f.nested); nested != nil && nested.Kind == tree.Map {
		keys, commandKey = nested, cmp.Or(f.nestedCommand, commandKey)
	}
	faults := slices.Concat(f.misnamedKeys(keys, commandKey), f.mistypedValues(keys, commandKey))
	if len(faults) > 0 {
		return faults
	}
	return f.transportFaults(f.read(entry), textOf(keys, keyType))
}

// misnamedKeys finds the keys that are spelt as another client spells them.
func (f *Format) misnamedKeys(keys *tree.Node, commandKey string) []string {
	var faults []string
	check := func(right string, spellings ...string) {
		for _, wrong := range spellings {
			if wrong != right && !isEmpty(keys.Get(wrong)) && keys.Get(right) == nil {
				faults = append(faults, fmt.Sprintf("the client does not read %q; rename it to %q", wrong, right))
			}
		}
	}
	check(commandKey, "command", "cmd")
	check(f.envKey(), "env", "envs", "environment")
	if get(keys, f.otherURL) == nil && get(keys, commandKey) == nil {
		check(f.urlKey(), "url", "uri", "serverUrl", "httpUrl")
	}
	if f.headersIn == "" {
		check(f.headersKey(), "headers", "http_headers")
	}
	if !f.commandHasArgs {
		check(keyArgs, "arguments")
	} else if !isEmpty(keys.Get(keyArgs)) {
		faults = append(faults,
			fmt.Sprintf("the client does not read %q; move its items into the list %q", keyArgs, commandKey))
	}
	return faults
}

// mistypedValues finds the values that are not the strings, or lists or maps of strings, that the client wants.
func (f *Format) mistypedValues(keys *tree.Node, commandKey string) []string {
	commandKind := tree.String
	if f.commandHasArgs {
		commandKind = tree.List
	}
	faults := slices.Concat(
		mistyped(get(keys, commandKey), commandKind),
		mistyped(get(keys, f.envKey()), tree.Map),
		mistyped(get(keys, f.passEnv), tree.List),
		mistyped(get(f.headersHolder(keys), f.headersKey()), tree.Map),
	)
	if !f.commandHasArgs {
		faults = append(faults, mistyped(get(keys, keyArgs), tree.List)...)
	}
	for _, key := range []string{keyType, keyCwd, f.urlKey(), f.otherURL} {
		faults = append(faults, mistyped(get(keys, key), tree.String)...)
	}
	return faults
}

func mistyped(n *tree.Node, want tree.Kind) []string {
	switch {
	case n == nil:
		return nil
	case n.Kind != want && want == tree.List:
		return []string{fmt.Sprintf("%q is not a list; write it in brackets, a word to each item", n.Key)}
	case n.Kind != want && want == tree.Map:
		return []string{fmt.Sprintf("%q is not a map; write it as names with their values", n.Key)}
	case n.Kind != want:
		return []string{notAString(fmt.Sprintf("%q", n.Key), n)}
	}
	var faults []string
	for i, child := range n.Children {
		switch {
		case child.Kind == tree.String:
		case want == tree.List:
			faults = append(faults, notAString(fmt.Sprintf("item %d of %q", i+1, n.Key), child))
		default:
			faults = append(faults, notAString(fmt.Sprintf("%q in %q", child.Key, n.Key), child))
		}
	}
	return faults
}

func notAString(what string, n *tree.Node) string {
	switch n.Kind {
	case tree.Literal:
		return what + " is not a string; put its value in quotes"
	case tree.Null:
		return what + " has no value; give it one in quotes, or remove it"
	default:
		return what + " is not a string; write it as one text in quotes"
	}
}

// transportFaults explains an entry whose keys are each sound, and do not go together.
func (f *Format) transportFaults(e Entry, typeName string) []string {
	_, known := f.transport(e, typeName)
	names := f.stdio
	if e.URL != "" {
		names = f.http
	}
	switch {
	case e.Command == "" && e.URL == "":
		return nil // It may be an extension's settings, or only switch off another scope's entry.
	case e.Command != "" && e.URL != "":
		return []string{fmt.Sprintf("it has both %q and %q; remove one", f.commandKey(), f.urlKey())}
	case known && e.Malformed:
		return []string{"it says in two ways what to start; remove one"}
	case known:
		return nil
	case len(names) == 0:
		return []string{"the client takes no URL in this file; start the server with a command"}
	case names[0] == "":
		return []string{fmt.Sprintf("its %q does not suit it; remove that key", keyType)}
	case typeName == "":
		return []string{fmt.Sprintf("it has no %q; add one with the value %q", keyType, names[0])}
	}
	return []string{fmt.Sprintf("its %q does not suit it; set that to %q", keyType, names[0])}
}

func isEmpty(n *tree.Node) bool {
	return n == nil || n.Kind == tree.Null || len(n.Children) == 0 && (n.Text == "" || strings.EqualFold(n.Text, "false"))
}
