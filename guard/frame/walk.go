package frame

import (
	"strconv"
	"strings"
	"sync"
)

// Step leads to an object's member or, where Key is nil, to an array's element.
type Step struct {
	Key   Value
	Index int
}

// Path leads from a value to one inside it.
type Path []Step

// String spells the path as in result.content[0].text. Its keys are a peer's text.
func (p Path) String() string {
	var out strings.Builder
	for i, step := range p {
		if step.Key == nil {
			out.WriteString("[" + strconv.Itoa(step.Index) + "]")
			continue
		}
		if i > 0 {
			out.WriteByte('.')
		}
		out.Write(step.Key.content())
	}
	return out.String()
}

var paths = sync.Pool{New: func() any { return new([32]Step) }}

// Walk visits every string and key in order, in one pass, until visit returns
// false. A key has the path of its member. The path is valid only during the visit.
func (v Value) Walk(visit func(path Path, s Value, isKey bool) bool) { noIndex.Walk(v, visit) }

// Walk is [Value.Walk] for a value of the indexed line.
func (x Index) Walk(v Value, visit func(path Path, s Value, isKey bool) bool) {
	room := paths.Get().(*[32]Step)
	x.walk(v, room[:0], visit)
	clear(room[:])
	paths.Put(room)
}

func (x Index) walk(v Value, path Path, visit func(Path, Value, bool) bool) {
	for i := 0; i < len(v); i++ {
		switch v[i] {
		case '{', '[':
			path = append(path, Step{})
		case '}', ']':
			path = path[:len(path)-1]
		case ',':
			if last := &path[len(path)-1]; last.Key == nil {
				last.Index++
			}
		case '"':
			end := x.endOfString(v, i)
			isKey := at(v, skipSpace(v, end)) == ':'
			if isKey {
				path[len(path)-1].Key = v[i:end]
			}
			if !visit(path, v[i:end], isKey) {
				return
			}
			i = end - 1
		}
	}
}
