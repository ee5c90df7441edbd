// Package pins checks that the definitions which a server shows a model are the ones that were reviewed.
//
// A [Catalog] holds a server's tools, prompts, pages and instructions as mcpm captured them for the lock. A
// [Checker] compares the definitions that the server lists at run time with the catalog, and with those pinned on this
// machine. Whole definitions are compared in a canonical form, including fields that mcpm does not know.
package pins

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/text/unicode/norm"

	"mcpm/guard/frame"
)

// Key identifies a definition. A server's instructions have no name.
type Key struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name,omitempty"`
}

func (k Key) String() string {
	if k.Kind == Instructions {
		return string(k.Kind)
	}
	return string(k.Kind) + " " + k.Name
}

func (k Key) compare(o Key) int {
	return cmp.Or(cmp.Compare(slices.Index(Kinds, k.Kind), slices.Index(Kinds, o.Kind)), cmp.Compare(k.Name, o.Name))
}

// Definition is one tool, prompt or page, or a server's instructions.
type Definition struct {
	Key
	// JSON is in canonical form.
	JSON string `json:"json"`
}

// Define converts a definition, as a server wrote it, to canonical form.
func Define(kind Kind, value frame.Value) (Definition, error) {
	key := Key{Kind: kind}
	if name := value.Get("name"); kind != Instructions && name.Kind() == frame.String {
		key.Name = norm.NFC.String(name.Text())
	} else if kind != Instructions {
		return Definition{}, fmt.Errorf("a %s has no name", kind)
	} else if value.Kind() != frame.String {
		return Definition{}, errors.New("the instructions are not text")
	}
	canonical, err := appendCanonical(make([]byte, 0, len(value)), value, 0)
	return Definition{Key: key, JSON: string(canonical)}, err
}

// Value returns the definition's JSON.
func (d Definition) Value() frame.Value { return frame.Value(d.JSON) }

// Digest returns the hash of the definition's kind and JSON.
func (d Definition) Digest() string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(string(d.Kind)+"\n"+d.JSON)))
}

// Tokens estimates how many tokens the definition takes in a model's context. Real tool lists have 4.2 to 5.2 bytes
// per token.
func (d Definition) Tokens() int { return (2*len(d.JSON) + 8) / 9 }
