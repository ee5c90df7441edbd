package remote

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/http/httpguts"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/spec/remedy"
)

const (
	// headerAnnotation is the schema keyword that names the header for an argument.
	headerAnnotation = "x-mcp-header"
	maxPages         = 100
	maxTools         = 10_000
	// maxSchemaDepth limits how deep a schema's properties are searched, because each level scans everything below it
	// again.
	maxSchemaDepth = 16
)

// headerParam is an argument that a tool's schema asks to have repeated in an HTTP header.
type headerParam struct {
	name string
	path []string
}

// toolSchema holds the header parameters of a tool's input schema, or the reason why they are invalid.
type toolSchema struct {
	headerParams []headerParam
	err          error
}

// toolCache holds the schemas that have been listed since the tool list last changed.
type toolCache struct {
	mu     sync.Mutex
	byName map[string]toolSchema
}

func (t *toolCache) get(name string) (toolSchema, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	cached, ok := t.byName[name]
	return cached, ok
}

func (t *toolCache) set(name string, cached toolSchema) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.byName == nil || len(t.byName) >= maxTools {
		t.byName = map[string]toolSchema{}
	}
	t.byName[name] = cached
}

func (t *toolCache) clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.byName = nil
}

// clearIfStale empties the cache after a header mismatch, which means that a schema has changed.
func (t *toolCache) clearIfStale(rpcError frame.Value) {
	if codeOf(rpcError) == mcp.CodeHeaderMismatch {
		t.clear()
	}
}

// cacheTools caches the schemas in a tools/list reply, and returns the reply without the tools whose header
// annotations are invalid.
func (b *bridge) cacheTools(reply frame.Message) frame.Value {
	edits := reply.Result.Get("tools").Without(func(_, definition frame.Value) bool {
		var cached toolSchema
		name := definition.Get("name").Text()
		cached.err = cached.collectHeaderParams(definition.Get("inputSchema"), nil, map[string]bool{})
		if cached.err != nil {
			b.logf("left out the tool %s: %v", b.excerpt(name), cached.err)
		}
		b.tools.set(name, cached)
		return cached.err != nil
	})
	if len(edits) == 0 {
		return reply.Raw
	}
	return frame.Splice(reply.Raw, edits)
}

// collectHeaderParams adds the annotated properties of a schema, at any depth, to t.headerParams. path locates the
// schema among the arguments, and usedNames holds the lower-case headers found so far.
func (t *toolSchema) collectHeaderParams(schema frame.Value, path []string, usedNames map[string]bool) error {
	if len(path) == maxSchemaDepth {
		return nil
	}
	for key, property := range schema.Get("properties").Members() {
		path := append(slices.Clip(path), key.Text())
		if annotation := property.Get(headerAnnotation); annotation != nil {
			name, kind := annotation.Text(), property.Get("type")
			switch {
			case !httpguts.ValidHeaderFieldName(name):
				return errors.New("its " + headerAnnotation + " is not the name of a header")
			case usedNames[strings.ToLower(name)]:
				return errors.New("it has the same " + headerAnnotation + " twice")
			case !kind.Is("string") && !kind.Is("integer") && !kind.Is("boolean"):
				return errors.New("its " + headerAnnotation + " is on something other than a string, an integer or a boolean")
			}
			usedNames[strings.ToLower(name)], t.headerParams = true, append(t.headerParams, headerParam{name, path})
		}
		if err := t.collectHeaderParams(property, path, usedNames); err != nil {
			return err
		}
	}
	return nil
}

// headerParamsOf returns the header parameters of the called tool. If the tool is not cached, the bridge lists the
// tools itself. If the tool is still not found, it is called without header parameters, and the server reports any
// problem.
func (b *bridge) headerParamsOf(c *call, s *session) ([]headerParam, error) {
	name := c.Params.Get("name").Text()
	cached, ok := b.tools.get(name)
	if !ok {
		ctx, cancel := b.withStallTimeout(c.ctx)
		defer cancel()
		params := ownParams(c)
		for range maxPages {
			page, err := b.sendOwnRequest(ctx, s, mcp.ListTools, params)
			cursor := page.Result.Get("nextCursor")
			cached, ok = b.tools.get(name)
			if ok || err != nil || cursor.Kind() != frame.String {
				break
			}
			params = fmt.Appendf(nil, `{"cursor":%s,%s`, cursor, ownParams(c)[1:])
		}
	}
	if cached.err != nil {
		return nil, remedy.With(fmt.Errorf("cannot call the tool %s: %w", b.excerpt(name), cached.err),
			"Tell the server's owner")
	}
	return cached.headerParams, nil
}
