package disk

import (
	"crypto/sha256"
	"fmt"
	"slices"
)

// Digest returns the hash of the content, or "" for an absent file.
func (c Content) Digest() string {
	if !c.Exists {
		return ""
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(c.Data))
}

// Patch converts the content whose digest is From to a new content. It stores only the range in which the two
// differ, so it stays small for a small edit of a large file. The new content is the first Head bytes of the old,
// then Middle, then the last Tail bytes of the old.
type Patch struct {
	From string `json:"from"`
	// Exists is false if the new content is the absence of the file.
	Exists bool   `json:"exists"`
	Head   int    `json:"head"`
	Middle []byte `json:"middle"`
	Tail   int    `json:"tail"`
}

// NewPatch returns the patch that turns from into to.
func NewPatch(from, to Content) Patch {
	a, b := from.Data, to.Data
	shorter := min(len(a), len(b))
	var head, tail int
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return Patch{From: from.Digest(), Exists: to.Exists, Head: head, Middle: b[head : len(b)-tail], Tail: tail}
}

// Apply returns the patched content, or false if from is not what the patch was made for.
func (p Patch) Apply(from Content) (Content, bool) {
	if from.Digest() != p.From || p.Head < 0 || p.Tail < 0 || p.Head > len(from.Data)-p.Tail {
		return Content{}, false
	}
	return Content{
		Exists: p.Exists, Data: slices.Concat(from.Data[:p.Head], p.Middle, from.Data[len(from.Data)-p.Tail:]),
	}, true
}
