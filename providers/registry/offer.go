package registry

import (
	"bytes"
	"cmp"
	"slices"

	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// These are the kinds of offer, in order of preference. All but KindRemote are also kinds of source.
const (
	KindNPM    = "npm"
	KindPyPI   = "pypi"
	KindOCI    = "oci"
	KindRemote = "remote"
	// KindBundle comes last, so that an entry with several offers runs in the same way as before mcpm supported bundles.
	KindBundle = stack.BundleKind
)

// Offer is one way to run an [Entry], such as its npm package or its URL, reduced to the fields that mcpm uses. It
// holds nothing that a publisher can change later, such as the status.
type Offer struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description,omitempty"`
	Repository  string `json:"repository,omitempty"`
	Kind        string `json:"kind"`

	// Package is the package to resolve, unless Remote is set. An empty version means the newest.
	Package stack.Package `json:"-"`
	Remote  *Remote       `json:"remote,omitempty"`

	// Program names the package's program to start, if the entry chooses one.
	Program     string      `json:"program,omitempty"`
	Arguments   []Parameter `json:"arguments,omitempty"`
	Environment []Parameter `json:"environment,omitempty"`
	// Ignored holds the arguments that the entry has for npx, uvx or docker.
	// They could widen a sandbox or swap the package, so they are never passed on.
	Ignored []string `json:"ignored,omitempty"`

	// legacyForm is the offer as the first versions of mcpm locked it: with every runtime argument in Ignored, and no
	// parameter marked Bare. It is nil for a remote, and for an offer from a lock.
	legacyForm *Offer
}

// Remote is a server that is reached by URL.
type Remote struct {
	Transport stack.Transport `json:"transport"`
	URL       Parameter       `json:"url"`
	Headers   []Parameter     `json:"headers,omitempty"`
}

// Parameter is an argument, an environment variable, a header or a URL. Its value comes either from the entry, with
// any variables filled in, or from the user.
type Parameter struct {
	Field
	// Flag precedes the value of a named argument. If it ends in "=", the two form one word.
	Flag     string `json:"flag,omitempty"`
	Repeated bool   `json:"repeated,omitempty"`
	// Bare is true for a flag that seems to take no value. A required bare flag is passed without asking the user.
	Bare bool `json:"bare,omitempty"`
	// Variables lists the variables that appear in Value as {name}, sorted by name.
	Variables []Field `json:"variables,omitempty"`
}

// Field describes one value of a [Parameter]: the whole value, or a variable in it.
type Field struct {
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	// Value is the value that the entry sets. If it is empty, the user provides the value under Name.
	Value    string   `json:"value,omitempty"`
	Default  string   `json:"default,omitempty"`
	Choices  []string `json:"choices,omitempty"`
	Boolean  bool     `json:"boolean,omitempty"`
	Required bool     `json:"required,omitempty"`
	Secret   bool     `json:"secret,omitempty"`
}

// Target identifies the package or address that the offer runs, without its version.
func (o Offer) Target() string {
	if o.Remote == nil {
		return o.Package.Source.String()
	}
	// A variable's default can choose the host, so it is part of the address.
	presets := map[string]stack.Text{}
	for _, variable := range o.Remote.URL.Variables {
		if preset := cmp.Or(variable.Value, variable.Default); preset != "" {
			presets[variable.Name] = stack.Literal(preset)
		}
	}
	return KindRemote + ":" + fillTemplate(o.Remote.URL.Value, presets).String()
}

// IsLockedAs reports whether an offer from a lock was made from the same entry as this one.
func (o Offer) IsLockedAs(locked Offer) bool {
	if legacy := o.legacyForm; legacy != nil {
		older := *legacy
		older.Name, older.Version, older.Description, older.Repository = o.Name, o.Version, o.Description, o.Repository
		if bytes.Equal(older.Bytes(), locked.Bytes()) {
			return true
		}
	}
	return bytes.Equal(o.Bytes(), locked.Bytes())
}

// Texts returns all of the offer's descriptions, sorted and without duplicates.
func (o Offer) Texts() []string {
	texts := map[string]bool{o.Description: true}
	for _, parameter := range o.parameters() {
		texts[parameter.Description] = true
		for _, variable := range parameter.Variables {
			texts[variable.Description] = true
		}
	}
	delete(texts, "")
	return sorted.Keys(texts)
}

func (o Offer) parameters() []Parameter {
	return slices.Concat(o.Arguments, o.Environment, o.Remote.parameters())
}

func (r *Remote) parameters() []Parameter {
	if r == nil {
		return nil
	}
	return append([]Parameter{r.URL}, r.Headers...)
}
