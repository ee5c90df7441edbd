// Package addr defines the addresses that identify the resources of a stack.
//
// An [Address] is a comparable value. It is parsed once and printed in the syntax that users type: server.files,
// client.cursor["files"].
package addr

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcpm/spec/lazy"
)

// Kind is the type of a resource.
type Kind string

// These are the kinds of resource.
const (
	KindStack   Kind = "stack"
	KindModule  Kind = "module"
	KindSecret  Kind = "secret"
	KindServer  Kind = "server"
	KindGuard   Kind = "guard"
	KindConfine Kind = "confine"
	KindClient  Kind = "client"
	KindSkill   Kind = "skill"
)

// kinds lists the kinds in the order in which a plan shows them.
var kinds = []Kind{KindStack, KindModule, KindSecret, KindServer, KindGuard, KindConfine, KindSkill, KindClient}

// Address identifies one resource. For a client, it identifies either the whole client or one entry in its file.
type Address struct {
	kind Kind
	name string
	// entry is the key of an entry in a client's file. It is empty for any other address.
	entry string
}

// Stack returns the address of the stack as a whole.
func Stack(name string) Address { return Address{kind: KindStack, name: name} }

// Module returns the address of a module.
func Module(name string) Address { return Address{kind: KindModule, name: name} }

// Secret returns the address of a secret.
func Secret(name string) Address { return Address{kind: KindSecret, name: name} }

// Server returns the address of a server.
func Server(name string) Address { return Address{kind: KindServer, name: name} }

// Guard returns the address of a guard.
func Guard(name string) Address { return Address{kind: KindGuard, name: name} }

// Confine returns the address of a confine block, which defines a sandbox.
func Confine(name string) Address { return Address{kind: KindConfine, name: name} }

// Skill returns the address of a skill.
func Skill(name string) Address { return Address{kind: KindSkill, name: name} }

// Client returns the address of a client and all its entries.
func Client(id string) Address { return Address{kind: KindClient, name: id} }

// Entry returns the address of one server's entry in one client's file.
func Entry(client, server string) Address {
	return Address{kind: KindClient, name: client, entry: server}
}

// addressPattern captures the kind, the name, and an entry's name with or without quotes.
var addressPattern = lazy.Regexp(`^([a-z]+)\.([\w-]+)(?:\[(".+")\]|\[([\w-]+)\])?$`)

// Parse reads an address. The quotes around an entry's name are optional, because a shell removes them.
func Parse(text string) (Address, error) {
	if match := addressPattern().FindStringSubmatch(text); match != nil {
		kind, name, quotedEntry, bareEntry := match[1], match[2], match[3], match[4]
		parsed := Address{kind: Kind(kind), name: name, entry: bareEntry}
		if quotedEntry != "" {
			// A quoted name is not restricted, because an entry that mcpm did not write can have any name.
			parsed.entry, _ = strconv.Unquote(quotedEntry)
		}
		badQuotes := quotedEntry != "" && parsed.entry == ""
		misplacedEntry := parsed.entry != "" && parsed.kind != KindClient
		if slices.Contains(kinds, parsed.kind) && !badQuotes && !misplacedEntry {
			return parsed, nil
		}
	}
	var forms []string
	for _, kind := range kinds[1:] { // A stack's own address is omitted, because it appears only in findings.
		forms = append(forms, string(kind)+".NAME")
	}
	return Address{}, fmt.Errorf(`%q is not an address; write %s or client.NAME["SERVER"]`, text,
		strings.Join(forms, ", "))
}

// Kind returns the type of the resource.
func (a Address) Kind() Kind { return a.kind }

// Name returns the label of the resource's block.
func (a Address) Name() string { return a.name }

// Block returns the address of the block that declares the resource. For a client's entry, that is the client.
func (a Address) Block() Address { return Address{kind: a.kind, name: a.name} }

// EntryName returns the key of an entry in its client's file, or "" for any other address.
func (a Address) EntryName() string { return a.entry }

func (a Address) String() string {
	if a.entry != "" {
		return fmt.Sprintf("%s.%s[%q]", a.kind, a.name, a.entry)
	}
	return string(a.kind) + "." + a.name
}

// MarshalText returns the address as users type it.
func (a Address) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText reads an address as [Parse] does.
func (a *Address) UnmarshalText(text []byte) (err error) {
	*a, err = Parse(string(text))
	return err
}

// Compare orders addresses by kind, in the order of a plan, and then by name.
func Compare(a, b Address) int {
	return cmp.Or(
		cmp.Compare(slices.Index(kinds, a.kind), slices.Index(kinds, b.kind)),
		cmp.Compare(a.name, b.name),
		cmp.Compare(a.entry, b.entry),
	)
}
