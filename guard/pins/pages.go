package pins

import (
	"crypto/sha256"
	"fmt"

	"golang.org/x/text/unicode/norm"

	"mcpm/guard/frame"
)

// The MCP Apps extension lets a tool name an HTML page, which the client reads as a resource and then runs. This file
// turns such a page into definitions, so that it is pinned like a tool.

const (
	// listedSuffix ends the name of the definition that holds a page's entry in resources/list.
	listedSuffix = " in resources/list"
	// noDigest replaces the digest of a page that cannot have one. Reviewers read it in a plan.
	noDigest = "Not pinned, because the page's code differs between starts or machines."
	// maxRemembered limits how many pages, and how many files of skills, a session remembers.
	maxRemembered = 10000
)

// PageAddresses returns the addresses of the pages that a tool names.
func (d Definition) PageAddresses() (addresses []string) {
	if d.Kind != Tool {
		return nil
	}
	meta := d.Value().Get("_meta")
	// The second key is the extension's earlier spelling, and the third comes from the OpenAI Apps SDK.
	for _, address := range []frame.Value{
		meta.Get("ui").Get("resourceUri"), meta.Get("ui/resourceUri"), meta.Get("openai/outputTemplate"),
	} {
		if address.Kind() == frame.String {
			addresses = append(addresses, address.Text())
		}
	}
	return addresses
}

// PageFromContents returns the JSON to pin for the contents that resources/read gave for a page. A digest replaces the
// page's code. Everything else is kept for the review, including the hosts and permissions that the page asks for.
func PageFromContents(address string, contents frame.Value) frame.Value {
	hash := sha256.New()
	var edits []frame.Edit
	for item := range contents.Elements() {
		edits = append(edits, item.Without(func(key, value frame.Value) bool {
			isCode := (key.Is("text") || key.Is("blob")) && value.Kind() == frame.String
			if isCode {
				code := value.Text()
				fmt.Fprintf(hash, "%s %d\n%s", key.Text(), len(code), code)
			}
			return isCode
		})...)
		fmt.Fprintln(hash)
	}
	return frame.NewObject(
		frame.Field("name", frame.NewString(address)),
		frame.Field("contents", frame.Splice(contents, edits)),
		frame.Field("code", frame.NewString(fmt.Sprintf("sha256:%x", hash.Sum(nil)))),
	)
}

// PageFromEntry returns the JSON to pin for a page's entry in resources/list, or nil if the entry asks for nothing.
// A client takes a page's hosts and permissions from that entry if the page's contents state none.
func PageFromEntry(entry frame.Value) frame.Value {
	meta := entry.Get("_meta")
	if meta == nil {
		return nil
	}
	return frame.NewObject(
		frame.Field("name", frame.NewString(entry.Get("uri").Text()+listedSuffix)), frame.Field("_meta", meta),
	)
}

// WithoutCode returns a page's definition in the form that matches any code. It returns other definitions unchanged.
func (d Definition) WithoutCode() Definition {
	if d.Kind != Page {
		return d
	}
	value := d.Value()
	if code := value.Get("code"); code != nil {
		d.JSON = string(frame.Splice(value, []frame.Edit{{Old: code, New: frame.NewString(noDigest)}}))
	}
	return d
}

// NamesPage reports whether one of the server's tools names the page with this address. Other resources are data, and
// may change freely.
func (c *Checker) NamesPage(address string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.pages[norm.NFC.String(address)]
}

// rememberPages records the pages that a definition names, if it is a tool.
func (c *Checker) rememberPages(definition Definition) {
	for _, address := range definition.PageAddresses() {
		if len(c.pages) < maxRemembered {
			c.pages[address] = true
		}
	}
}
