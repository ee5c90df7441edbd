package state

import (
	"errors"
	"fmt"

	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/spec/stack"
)

// Dialect names the format of a client's file in a way that can be stored.
type Dialect struct {
	Client string      `json:"client"`
	Scope  stack.Scope `json:"scope"`
}

// ClientFile is a client's file as it was read.
type ClientFile struct {
	Snapshot disk.Snapshot
	Format   *clients.Format
	Document *clients.Document
	Entries  map[string]clients.Entry
}

// Parse reads a snapshot in the dialect.
func (d Dialect) Parse(snapshot disk.Snapshot) (ClientFile, error) {
	client, known := clients.Lookup(d.Client)
	if !known {
		return ClientFile{}, fmt.Errorf("%s was written for the client %q, which this mcpm does not know\nUpgrade mcpm", snapshot.Path, d.Client)
	}
	format := client.Format(d.Scope)
	document, err := format.Parse(snapshot.Data)
	if syntax, ok := errors.AsType[*clients.SyntaxError](err); ok {
		return ClientFile{}, fmt.Errorf("%s:%d:%d: %s\nmcpm does not touch a file that it cannot read. Correct it, then try again",
			snapshot.Path, syntax.Line, syntax.Column, syntax.Reason)
	}
	if err != nil {
		return ClientFile{}, fmt.Errorf("%s: %w", snapshot.Path, err)
	}
	return ClientFile{Snapshot: snapshot, Format: format, Document: document, Entries: document.Entries()}, nil
}

// Entry returns the named entry, or nil.
func (f ClientFile) Entry(name string) *clients.Entry {
	if entry, ok := f.Entries[name]; ok {
		return &entry
	}
	return nil
}

// Holds reports whether the named entry means want; nil stands for no entry.
func (f ClientFile) Holds(name string, want *clients.Entry) bool {
	entry, present := f.Entries[name]
	if want == nil {
		return !present
	}
	return present && entry.Equal(*want)
}
