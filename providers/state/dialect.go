package state

import (
	"errors"
	"fmt"
	"maps"

	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Dialect identifies the format of a client's file, in a form that can be stored.
type Dialect struct {
	Client string      `json:"client"`
	Scope  stack.Scope `json:"scope"`
	// Hooks is true if the file is the client's file of hooks rather than of servers.
	Hooks bool `json:"hooks,omitempty"`
}

// ClientFile is a client's file, read and parsed.
type ClientFile struct {
	Snapshot disk.Snapshot
	Format   *clients.Format
	Document *clients.Document
	Entries  map[string]clients.Entry
}

// Format returns the dialect's format, if this mcpm knows it.
func (d Dialect) Format() (_ *clients.Format, known bool) {
	client, known := clients.Lookup(d.Client)
	switch {
	case !known:
		return nil, false
	case d.Hooks:
		return client.HookFormat(), client.HookFormat() != nil
	}
	return client.Format(d.Scope), true
}

// Parse reads a snapshot in the dialect.
func (d Dialect) Parse(snapshot disk.Snapshot) (ClientFile, error) {
	format, known := d.Format()
	if !known {
		return ClientFile{}, remedy.With(
			fmt.Errorf("%s was written for the client %q, which this mcpm does not know", snapshot.Path, d.Client),
			"Upgrade mcpm")
	}
	document, err := format.Parse(snapshot.Data)
	if syntax, ok := errors.AsType[*clients.SyntaxError](err); ok {
		return ClientFile{}, remedy.With(
			fmt.Errorf("%s:%d:%d: %s", snapshot.Path, syntax.Line, syntax.Column, syntax.Reason),
			"mcpm does not touch a file that it cannot read. Correct it, then try again")
	}
	if err != nil {
		return ClientFile{}, fmt.Errorf("%s: %w", snapshot.Path, err)
	}
	entries := document.Entries()
	maps.DeleteFunc(entries, func(name string, _ clients.Entry) bool { return document.HoldsSetting(name) })
	maps.Copy(entries, document.Hooks())
	if list, found := document.AllowList(); found {
		entries[clients.AllowList] = list
	}
	return ClientFile{Snapshot: snapshot, Format: format, Document: document, Entries: entries}, nil
}

// Entry returns the named entry, or nil.
func (f ClientFile) Entry(name string) *clients.Entry {
	if entry, ok := f.Entries[name]; ok {
		return &entry
	}
	return nil
}

// EntryEquals reports whether the named entry equals expected. If expected is nil, there must be no entry.
func (f ClientFile) EntryEquals(name string, expected *clients.Entry) bool {
	entry, present := f.Entries[name]
	if expected == nil {
		return !present
	}
	return present && entry.Equal(*expected)
}
