package probe

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/pins"
	"mcpm/guard/relay"
)

// Some servers offer a tool only to a client that can do what it needs, so mcpm claims to do everything.
const (
	capabilities = `{"roots":{"listChanged":true},"sampling":{"context":{},"tools":{}},"elicitation":{"form":{},"url":{}},` +
		`"tasks":{"list":{},"cancel":{},"requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}},` +
		`"extensions":{"io.modelcontextprotocol/tasks":{},"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}`
	clientInfo    = `{"name":"mcpm","version":"1"}`
	handshake     = `"protocolVersion":"2025-11-25","capabilities":` + capabilities + `,"clientInfo":` + clientInfo + `,`
	statelessMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":` + capabilities +
		`,"io.modelcontextprotocol/clientInfo":` + clientInfo + `},`
)

const (
	maxPages = 1000
	// relistings bounds how often a server can say that its lists have changed while they were read.
	relistings = 3
	// hintPatience is how long a server gets to say that it also speaks without a handshake.
	hintPatience = time.Second
)

// Era is one of the two ways in which a session begins.
type Era int

// The eras.
const (
	Handshake Era = iota
	Stateless
)

// Listing is what a server told a client of one era.
type Listing struct {
	Definitions []pins.Definition
	// AlsoStateless says that a client of the later era may be told something else.
	AlsoStateless bool
}

// Greet starts a server and ends it at its first reply, even an error: it has come up.
func Greet(ctx context.Context, server relay.Server) error {
	return converse(ctx, server, func(ctx context.Context, c *conversation) error {
		_, err := c.call(ctx, "initialize", handshake)
		if _, answered := errors.AsType[*refusal](err); answered {
			return nil
		}
		return err
	})
}

// List starts a server and asks for its instructions, tools and prompts. One that refuses the handshake is asked
// without.
func List(ctx context.Context, server relay.Server, era Era) (listing Listing, err error) {
	err = converse(ctx, server, func(ctx context.Context, c *conversation) error {
		greeting, err := c.open(ctx, era)
		if err != nil {
			return err
		}
		for round := 0; round == 0 || c.changed && round <= relistings; round++ {
			c.changed = false
			listing.Definitions, err = c.definitions(ctx, greeting)
			if err != nil {
				return err
			}
			if round == 0 && c.meta == "" {
				listing.AlsoStateless = c.hintsAtStateless(ctx)
			}
		}
		return nil
	})
	return listing, err
}

func (c *conversation) open(ctx context.Context, era Era) (frame.Value, error) {
	var first error
	if era == Handshake {
		greeting, err := c.call(ctx, "initialize", handshake)
		if _, refused := errors.AsType[*refusal](err); !refused {
			c.send(frame.Request(nil, "notifications/initialized", frame.Value("{}")))
			return greeting, err
		}
		first = err
	}
	c.meta = statelessMeta
	greeting, err := c.call(ctx, "server/discover", "")
	if err != nil && first != nil {
		return nil, first
	}
	return greeting, err
}

func (c *conversation) hintsAtStateless(ctx context.Context) bool {
	ctx, stop := context.WithTimeout(ctx, hintPatience)
	defer stop()
	result, err := c.call(ctx, "server/discover", statelessMeta)
	refused, _ := errors.AsType[*refusal](err)
	return result.Get("supportedVersions") != nil || refused != nil && refused.code != methodNotFound
}

func (c *conversation) definitions(ctx context.Context, greeting frame.Value) ([]pins.Definition, error) {
	offered := greeting.Get("capabilities")
	definitions, err := c.list(ctx, pins.Tool)
	if refused, ok := errors.AsType[*refusal](err); ok &&
		(refused.code == methodNotFound || offered.Get("tools") == nil) {
		err = nil
	}
	if err == nil && offered.Get("prompts") != nil {
		var prompts []pins.Definition
		prompts, err = c.list(ctx, pins.Prompt)
		if refused, ok := errors.AsType[*refusal](err); ok && refused.code == methodNotFound {
			err = nil
		}
		definitions = append(definitions, prompts...)
	}
	if instructions, absent := pins.Define(pins.Instructions, greeting.Get("instructions")); absent == nil {
		definitions = append(definitions, instructions)
	}
	return definitions, err
}

// list leaves out what has no canonical form, which a guard then holds back.
func (c *conversation) list(ctx context.Context, kind pins.Kind) (definitions []pins.Definition, err error) {
	plural, cursor, size := string(kind)+"s", "", 0
	for range maxPages {
		page, err := c.call(ctx, plural+"/list", cursor)
		if err != nil {
			return nil, err
		}
		size += len(page)
		if size > pins.MaxCatalogSize {
			break
		}
		for value := range page.Get(plural).Elements() {
			if definition, err := pins.Define(kind, value); err == nil {
				definitions = append(definitions, definition)
			}
		}
		next := page.Get("nextCursor")
		if next.Kind() != frame.String || next.Is("") && c.meta == "" {
			return definitions, nil
		}
		cursor = `"cursor":` + string(next) + ","
	}
	return nil, fmt.Errorf("its list of %s is over %d pages or %d MiB", plural, maxPages, pins.MaxCatalogSize>>20)
}
