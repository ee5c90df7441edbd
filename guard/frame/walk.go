package frame

import (
	"strconv"
	"strings"
	"sync"
)

// Step selects an object's member or, if Key is nil, an array's element.
type Step struct {
	Key   Value
	Index int
}

// Path locates a value inside another value.
type Path []Step

// String formats the path as in result.content[0].text. The keys come from a peer, so the result is untrusted.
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

var pathPool = sync.Pool{New: func() any { return new([32]Step) }}

// Walk calls visit for every string and key in order, until visit returns false. A key has the same path as its
// member. The path is valid only during the call.
func (v Value) Walk(visit func(path Path, s Value, isKey bool) bool) { emptyIndex.Walk(v, visit) }

// Walk is like [Value.Walk], for a value from the indexed line.
func (x Index) Walk(v Value, visit func(path Path, s Value, isKey bool) bool) {
	buffer := pathPool.Get().(*[32]Step)
	x.walk(v, buffer[:0], visit)
	clear(buffer[:])
	pathPool.Put(buffer)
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
			isKey := byteAt(v, skipSpace(v, end)) == ':'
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
