package probe

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/pins"
	"mcpm/guard/relay"
)

// allCapabilities claims every client capability, because some servers offer a tool only if the client supports what
// it needs.
const allCapabilities = `{"roots":{"listChanged":true},"sampling":{"context":{},"tools":{}},` +
	`"elicitation":{"form":{},"url":{}},` +
	`"tasks":{"list":{},"cancel":{},"requests":{"sampling":{"createMessage":{}},"elicitation":{"create":{}}}},` +
	`"extensions":{"io.modelcontextprotocol/tasks":{},` +
	`"io.modelcontextprotocol/ui":{"mimeTypes":["text/html;profile=mcp-app"]}}}`

const (
	// maxPages limits how many parts of one list are read.
	maxPages = 1000
	// maxRelistings limits how often the lists are read again because the server announced a change.
	maxRelistings = 3
	// discoverTimeout is how long a server has to say that it also supports the stateless revision.
	discoverTimeout = time.Second
)

// SessionMode says how a session begins, which depends on the revision of the protocol.
type SessionMode int

// A session begins either with initialize or, in the stateless revision, without a handshake.
const (
	Handshake SessionMode = iota
	Stateless
)

// ListResult holds the definitions that a server listed in one session.
type ListResult struct {
	Definitions []pins.Definition
	// pageContents holds what the server returned for each page, which is an HTML interface of MCP Apps that a tool
	// names. Definitions has only a digest of it.
	pageContents map[pins.Key]string
	// AlsoStateless is true if the server may also support the stateless revision, where its definitions could
	// differ.
	AlsoStateless bool
}

// CheckStarts checks that a server starts. It stops the server at the first reply, even if that reply is an error.
func CheckStarts(ctx context.Context, server relay.Server) error {
	return converse(ctx, server, new(watcher), func(ctx context.Context, c *conversation) error {
		_, err := c.call(ctx, mcp.Initialize, mcp.InitializeParams(allCapabilities)+",")
		if _, isRPCError := errors.AsType[*rpcError](err); isRPCError {
			return nil
		}
		return err
	})
}

// List starts a server and asks for its instructions, tools, prompts, MCP Apps pages and skills. If the server
// refuses the handshake, List tries the stateless revision.
func List(ctx context.Context, server relay.Server, mode SessionMode) (ListResult, error) {
	return list(ctx, server, mode, new(watcher))
}

func list(ctx context.Context, server relay.Server, mode SessionMode, monitor *watcher) (listed ListResult, err error) {
	err = converse(ctx, server, monitor, func(ctx context.Context, c *conversation) error {
		serverInfo, err := c.openSession(ctx, mode, allCapabilities)
		if err != nil {
			return err
		}
		// List again if the server announces a change meanwhile, as one that registers its tools late does.
		for round := 0; round == 0 || c.listChanged && round <= maxRelistings; round++ {
			c.listChanged = false
			listed.Definitions, err = c.definitions(ctx, serverInfo)
			if err != nil {
				return err
			}
			if round == 0 && c.meta == "" {
				listed.AlsoStateless = c.maySupportStateless(ctx)
			}
		}
		listed.addPages(ctx, c)
		return listed.addSkills(ctx, c, serverInfo)
	})
	return listed, err
}

// openSession greets the server, and returns its reply. If the server refuses the handshake, it tries the stateless
// revision. capabilities is the client's JSON object.
func (c *conversation) openSession(ctx context.Context, mode SessionMode, capabilities string) (frame.Value, error) {
	var initializeErr error
	if mode == Handshake {
		serverInfo, err := c.call(ctx, mcp.Initialize, mcp.InitializeParams(capabilities)+",")
		if _, isRPCError := errors.AsType[*rpcError](err); !isRPCError {
			c.send(frame.Request(nil, mcp.Initialized, frame.Value("{}")))
			return serverInfo, err
		}
		initializeErr = err
	}
	c.meta = mcp.StatelessParams(capabilities) + ","
	serverInfo, err := c.call(ctx, mcp.Discover, "")
	if err != nil && initializeErr != nil {
		return nil, initializeErr
	}
	return serverInfo, err
}

// maySupportStateless reports whether a server that has had a handshake also seems to know the stateless revision.
func (c *conversation) maySupportStateless(ctx context.Context) bool {
	ctx, stop := context.WithTimeout(ctx, discoverTimeout)
	defer stop()
	result, err := c.call(ctx, mcp.Discover, mcp.StatelessParams(allCapabilities)+",")
	rpcErr, _ := errors.AsType[*rpcError](err)
	return result.Get("supportedVersions") != nil || rpcErr != nil && rpcErr.code != mcp.CodeMethodNotFound
}

// definitions returns the server's tools, prompts and instructions. serverInfo is its reply to the greeting. A list
// that the server does not support counts as empty.
func (c *conversation) definitions(ctx context.Context, serverInfo frame.Value) ([]pins.Definition, error) {
	serverCapabilities := serverInfo.Get("capabilities")
	definitions, err := c.list(ctx, pins.Tool)
	if rpcErr, ok := errors.AsType[*rpcError](err); ok &&
		(rpcErr.code == mcp.CodeMethodNotFound || serverCapabilities.Get("tools") == nil) {
		err = nil
	}
	if err == nil && serverCapabilities.Get("prompts") != nil {
		var prompts []pins.Definition
		prompts, err = c.list(ctx, pins.Prompt)
		if rpcErr, ok := errors.AsType[*rpcError](err); ok && rpcErr.code == mcp.CodeMethodNotFound {
			err = nil
		}
		definitions = append(definitions, prompts...)
	}
	if instructions, defineErr := pins.Define(pins.Instructions, serverInfo.Get("instructions")); defineErr == nil {
		definitions = append(definitions, instructions)
	}
	return definitions, err
}

// list reads all the tools or prompts. It skips a definition that cannot be converted to canonical JSON. That
// definition gets no pin, so a guard will withhold it.
func (c *conversation) list(ctx context.Context, kind pins.Kind) (definitions []pins.Definition, err error) {
	entries, err := c.entries(ctx, string(kind)+"s")
	for _, entry := range entries {
		if definition, err := pins.Define(kind, entry); err == nil {
			definitions = append(definitions, definition)
		}
	}
	return definitions, err
}

// entries follows a list's cursors to its end. plural is the list's name in the protocol, such as "tools".
func (c *conversation) entries(ctx context.Context, plural string) (entries []frame.Value, err error) {
	cursor, size := "", 0
	for range maxPages {
		reply, err := c.call(ctx, plural+"/list", cursor)
		if err != nil {
			return nil, err
		}
		size += len(reply)
		if size > pins.MaxCatalogSize {
			break
		}
		entries = slices.AppendSeq(entries, reply.Get(plural).Elements())
		next := reply.Get("nextCursor")
		// Outside the stateless revision, an empty cursor ends the list too.
		if next.Kind() != frame.String || next.Is("") && c.meta == "" {
			return entries, nil
		}
		cursor = `"cursor":` + string(next) + ","
	}
	return nil, fmt.Errorf("its list of %s is over %d pages or %d MiB", plural, maxPages, pins.MaxCatalogSize>>20)
}
