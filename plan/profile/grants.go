package profile

import (
	"slices"
	"strconv"
	"strings"

	"mcpm/spec/edit"
	"mcpm/spec/host"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Grants holds the lists of a confine block.
type Grants struct {
	Read, Write, Sockets []stack.Text
	Network              []string
}

// Empty reports whether nothing is granted.
func (g Grants) Empty() bool { return len(g.Read)+len(g.Write)+len(g.Sockets)+len(g.Network) == 0 }

// With returns both sets of grants, sorted and without duplicates.
func (g Grants) With(other Grants) Grants {
	union := func(a, b []stack.Text) []stack.Text {
		return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
	}
	return Grants{
		Read: union(g.Read, other.Read), Write: union(g.Write, other.Write), Sockets: union(g.Sockets, other.Sockets),
		Network: sorted.Union(g.Network, other.Network),
	}
}

// coveredBy reports whether a block already has all of the grants.
func (g Grants) coveredBy(block stack.Confine) bool {
	lacksPath := func(granted []stack.Text) func(stack.Text) bool {
		return func(path stack.Text) bool {
			return !slices.ContainsFunc(granted, func(folder stack.Text) bool {
				// The grant of a folder does not reveal the hidden paths in it, whose names start with a dot.
				rest, inside := strings.CutPrefix(string(path)+"/", string(folder)+"/")
				return inside && !strings.Contains("/"+rest, "/.")
			})
		}
	}
	lacksHost := func(name string) bool {
		needed, err := host.Parse(name)
		return err != nil || !slices.ContainsFunc(block.Network, func(granted host.Pattern) bool {
			return granted.Covers(needed) && granted.Local() == needed.Local()
		})
	}
	return !slices.ContainsFunc(g.Read, lacksPath(slices.Concat(block.Read, block.Write))) &&
		!slices.ContainsFunc(g.Write, lacksPath(block.Write)) && !slices.ContainsFunc(g.Network, lacksHost) &&
		!slices.ContainsFunc(g.Sockets, func(socket stack.Text) bool { return !slices.Contains(block.Sockets, socket) })
}

// Destination is the stack that a server is added to.
type Destination struct {
	*stack.Stack
	Outline edit.Outline
}

// CatchAll returns the stack's confine block for the servers that no block lists, if it has one.
func (t Destination) CatchAll() (block stack.Confine, found bool) {
	for _, block := range t.Confines {
		if t.Outline.Has("confine", block.Name) && !t.Outline.Sets("confine", block.Name, "servers") {
			return block, true
		}
	}
	return stack.Confine{}, false
}

// ConfineBlock returns the block that gives a server its grants. No block is needed if the catch-all block has them.
// Otherwise the new block takes the server out of the catch-all block, and so keeps that block's restrictions.
func (t Destination) ConfineBlock(server string, grants Grants) (block edit.Block, needed bool) {
	catchAll, hasCatchAll := t.CatchAll()
	if hasCatchAll && grants.coveredBy(catchAll) {
		return edit.Block{}, false
	}
	block = edit.Block{Kind: "confine", Name: server}
	isTaken := func(other stack.Confine) bool { return other.Name == block.Name }
	for n := 2; slices.ContainsFunc(t.Confines, isTaken); n++ {
		block.Name = server + "_" + strconv.Itoa(n)
	}
	block.Set("servers", edit.References("server", []string{server}))
	if catchAll.Tier == stack.Strict {
		block.Set("tier", edit.String(string(stack.Strict)))
	}
	block.Set("read", edit.List(grants.Read, edit.Text))
	block.Set("write", edit.List(grants.Write, edit.Text))
	block.Set("sockets", edit.List(grants.Sockets, edit.Text))
	block.Set("network", edit.List(grants.Network, edit.String))
	// Unless the stack says otherwise, the server must still start on Windows, which has no sandbox.
	if !t.RequiresConfine() && (!hasCatchAll || catchAll.Optional) {
		block.Set("required", "false")
	}
	return block, true
}
