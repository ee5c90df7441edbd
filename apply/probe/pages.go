package probe

import (
	"context"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/pins"
	"mcpm/spec/sorted"
)

// maxPageBytes limits the total size of the pages that are captured from one server.
const maxPageBytes = 256 << 20

// addPages reads the pages that the listed tools name. A page is an HTML interface of the MCP Apps extension. One that
// the server does not give is left out, so that the tools are still captured. A guard pins such a page at first use.
func (l *ListResult) addPages(ctx context.Context, c *conversation) {
	named := map[string]bool{}
	for _, tool := range l.Definitions {
		for _, address := range tool.PageAddresses() {
			named[address] = true
		}
	}
	if len(named) == 0 {
		return
	}
	l.pageContents = map[pins.Key]string{}
	size := 0
	for _, address := range sorted.Keys(named) {
		result, _ := c.call(ctx, mcp.ReadResource, `"uri":`+string(frame.NewString(address))+",")
		contents := result.Get("contents")
		size += len(contents)
		if contents == nil || size > maxPageBytes {
			continue
		}
		if page, err := pins.Define(pins.Page, pins.PageFromContents(address, contents)); err == nil {
			l.Definitions, l.pageContents[page.Key] = append(l.Definitions, page), string(contents)
		}
	}
	resources, _ := c.entries(ctx, "resources") // A server need not list its pages.
	for _, entry := range resources {
		page, err := pins.Define(pins.Page, pins.PageFromEntry(entry))
		if err == nil && named[entry.Get("uri").Text()] {
			l.Definitions = append(l.Definitions, page)
		}
	}
}

// dropVaryingCode removes the digest from each page whose code differs between two runs, for example by a nonce. No
// digest would ever match such a page, but the hosts and permissions that it asks for can still be pinned.
func dropVaryingCode(first, second ListResult) {
	for _, listed := range []ListResult{first, second} {
		for i, definition := range listed.Definitions {
			if first.pageContents[definition.Key] != second.pageContents[definition.Key] {
				listed.Definitions[i] = definition.WithoutCode()
			}
		}
	}
}
