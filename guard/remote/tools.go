package remote

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"mcpm/guard/frame"
	"mcpm/spec/remedy"
)

const (
	mirrorKey = "x-mcp-header"
	maxPages  = 100
	maxTools  = 10_000
	// maxMirrorDepth is how far down a schema's properties are searched. Each level reads all below it again.
	maxMirrorDepth = 16
)

// mirror is an argument that a tool wants repeated in a header.
type mirror struct {
	name string
	path []string
}

// tool is what the bridge knows of a tool's schema.
type tool struct {
	mirrors []mirror
	invalid error
}

// tools holds the schemas that have been seen since the list last changed.
type tools struct {
	mu     sync.Mutex
	byName map[string]tool
}

func (t *tools) get(name string) (tool, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	known, ok := t.byName[name]
	return known, ok
}

func (t *tools) set(name string, known tool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byName == nil || len(t.byName) >= maxTools {
		t.byName = map[string]tool{}
	}
	t.byName[name] = known
}

func (t *tools) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byName = nil
}

// noteError takes a complaint about headers to mean that a schema has changed.
func (t *tools) noteError(problem frame.Value) {
	if codeOf(problem) == codeHeaderMismatch {
		t.forget()
	}
}

// learnTools returns a list without the tools whose headers could not be sent.
func (b *bridge) learnTools(reply frame.Message) frame.Value {
	edits := reply.Result.Get("tools").Without(func(_, definition frame.Value) bool {
		var known tool
		name := definition.Get("name").Text()
		known.invalid = known.collect(definition.Get("inputSchema"), nil, map[string]bool{})
		if known.invalid != nil {
			b.logf("left out the tool %s: %v", b.excerpt(name), known.invalid)
		}
		b.tools.set(name, known)
		return known.invalid != nil
	})
	if len(edits) == 0 {
		return reply.Raw
	}
	return frame.Splice(reply.Raw, edits)
}

func (t *tool) collect(schema frame.Value, path []string, taken map[string]bool) error {
	if len(path) == maxMirrorDepth {
		return nil
	}
	for key, property := range schema.Get("properties").Members() {
		path := append(slices.Clip(path), key.Text())
		if annotation := property.Get(mirrorKey); annotation != nil {
			name, kind := annotation.Text(), property.Get("type")
			switch {
			case !httpguts.ValidHeaderFieldName(name):
				return errors.New("its " + mirrorKey + " is not the name of a header")
			case taken[strings.ToLower(name)]:
				return errors.New("it has the same " + mirrorKey + " twice")
			case !kind.Is("string") && !kind.Is("integer") && !kind.Is("boolean"):
				return errors.New("its " + mirrorKey + " is on something other than a string, an integer or a boolean")
			}
			taken[strings.ToLower(name)], t.mirrors = true, append(t.mirrors, mirror{name, path})
		}
		if err := t.collect(property, path, taken); err != nil {
			return err
		}
	}
	return nil
}

// mirrorsOf lists the tools itself if the client calls one that it remembers from elsewhere.
// A tool that cannot be found is called as it is, and the server says what is wrong.
func (b *bridge) mirrorsOf(c *call, s *session) ([]mirror, error) {
	name := c.Params.Get("name").Text()
	known, ok := b.tools.get(name)
	if !ok {
		ctx, cancel := b.briefly(c.life)
		defer cancel()
		params := metaOf(c)
		for range maxPages {
			page, err := b.ask(ctx, s, methodListTools, params)
			cursor := page.Result.Get("nextCursor")
			known, ok = b.tools.get(name)
			if ok || err != nil || cursor.Kind() != frame.String {
				break
			}
			params = fmt.Appendf(nil, `{"cursor":%s,%s`, cursor, metaOf(c)[1:])
		}
	}
	if known.invalid != nil {
		return nil, remedy.With(fmt.Errorf("cannot call the tool %s: %w", b.excerpt(name), known.invalid),
			"Tell the server's owner")
	}
	return known.mirrors, nil
}
