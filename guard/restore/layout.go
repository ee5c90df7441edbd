package restore

import (
	"bytes"
	"slices"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
	"mcpm/guard/marker"
)

// layout records where the redaction markers and the network addresses are in a file or a record. Values are restored
// only into a text whose layout adds nothing to the original's. That shows that no value has moved, and that there is
// no new address to which a value could be sent.
type layout struct {
	markers   map[markerPosition]bool
	addresses map[addressPosition]bool
}

// markerPosition says where a marker is in a text's structure, whatever its line and column.
type markerPosition struct {
	marker string
	// scope stands for the keys or sections that enclose the marker.
	scope scope
	// rank counts the earlier markers with the same scope and shape. It tells apart the similar items of a list, such
	// as a list of accounts.
	rank int
}

type addressPosition struct {
	address string
	scope   scope
}

// ranks counts the markers for each scope and shape. A marker's shape is the line or the member around it.
type ranks map[scope]int

func newLayout() layout { return layout{map[markerPosition]bool{}, map[addressPosition]bool{}} }

// layoutOfText returns the layout of a text. key is the name of the member that holds the text.
func layoutOfText(key, text string) layout {
	l := newLayout()
	l.add(key, text, outlineOf(text).scopeAt, ranks{})
	return l
}

// add records the markers and addresses in a text, which is in the member named key. scopeAt gives the scope of an
// offset in the text.
func (l layout) add(key, text string, scopeAt func(offset int) scope, counts ranks) {
	for _, found := range marker.Find(text) {
		enclosing := scopeAt(found.Start)
		similar := enclosing.enter(surroundingsOf(key, text, found).shape(""))
		l.markers[markerPosition{text[found.Start:found.End], enclosing, counts[similar]}] = true
		counts[similar]++
	}
	findAddresses(key, text, func(address string, offset int) {
		l.addresses[addressPosition{address, scopeAt(offset)}] = true
	})
}

// addValue adds each string in a JSON value. isWrapper selects the outermost keys, such as "structuredContent", that
// only wrap a record and are left out of its scopes.
func (l layout) addValue(value frame.Value, isWrapper func(depth int, key string) bool) {
	inRecord := ranks{}
	value.Walk(func(path frame.Path, quoted frame.Value, isKey bool) bool {
		switch key := keyOf(path); {
		case isKey:
		case isText(tools.Split(key)):
			text := quoted.Text()
			l.add(key, text, outlineOf(text).scopeAt, ranks{})
		default:
			enclosing := scopeOf(path, isWrapper)
			l.add(key, quoted.Text(), func(int) scope { return enclosing }, inRecord)
		}
		return true
	})
}

// scopeOf returns the scope of a record's field: the keys that enclose it, without the wrappers at the top.
func scopeOf(path frame.Path, isWrapper func(depth int, key string) bool) (enclosing scope) {
	for depth := range len(path) - 1 {
		if key := keyOf(path[depth : depth+1]); enclosing != 0 || !isWrapper(depth, key) {
			enclosing = enclosing.enter(key)
		}
	}
	return enclosing
}

// addResult adds a result, and any JSON inside its strings, in the same way as [Redaction.recordSites].
func (l layout) addResult(result frame.Value, depth int) {
	l.addValue(result, func(_ int, key string) bool { return key == "structuredContent" || isText(tools.Split(key)) })
	result.Walk(func(_ frame.Path, quoted frame.Value, isKey bool) bool {
		if inner := jsonIn(quoted.Text()); inner != nil && !isKey && depth < maxDepth {
			l.addResult(inner, depth+1)
		}
		return true
	})
}

// checkChange compares l with the layout of a new version of the text. It returns the reason why the restored values
// must not be written into the new version, or "" if they may be. restored is the set of markers whose values would be
// put back.
func (l layout) checkChange(next layout, restored map[string]bool) string {
	for position := range next.markers {
		if restored[position.marker] && !l.markers[position] {
			return refusedMoved
		}
	}
	for position := range next.addresses {
		if !l.addresses[position] {
			return refusedNewAddress
		}
	}
	return ""
}

// checkWrite compares a call that writes a whole file or record with the results in which the client saw it. It
// returns the reason for refusing the call, or "".
func (f *file) checkWrite(arguments frame.Value, restored map[string]bool) string {
	if len(f.results) == 0 || len(arguments) > maxResultSize {
		return refusedTooLarge
	}
	original := newLayout()
	for _, result := range f.results {
		original.addResult(result, 0)
	}
	// Keep only the arguments that are written. The others say where to write, or why.
	var written [][]byte
	for key, value := range arguments.Members() {
		if marker.MayContain(value) || isText(tools.Split(key.Text())) {
			written = append(written, slices.Concat(key, []byte(":"), value))
		}
	}
	record := slices.Concat([]byte("{"), bytes.Join(written, []byte(",")), []byte("}"))
	// The record may be one of the arguments, or all the arguments together.
	asArgument, asAllArguments := newLayout(), newLayout()
	asArgument.addValue(record, func(depth int, key string) bool { return depth == 0 || isText(tools.Split(key)) })
	if refusal := original.checkChange(asArgument, restored); refusal != refusedMoved {
		return refusal
	}
	asAllArguments.addValue(record, func(_ int, key string) bool { return isText(tools.Split(key)) })
	return original.checkChange(asAllArguments, restored)
}
