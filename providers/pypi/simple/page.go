// Package simple reads a project's page in the simple repository API, which Python package indexes serve as JSON
// (PEP 691) or as HTML (PEP 503).
package simple

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/html"
)

// Page is a project's page in the JSON form of the simple repository API.
type Page struct {
	Files  []File `json:"files"`
	Status Status `json:"project-status"`
	// Base is the address in an HTML page's base element, against which its links are resolved.
	Base string `json:"-"`
}

// Status is a project's status as in PEP 792.
type Status struct {
	Status string `json:"status"`
	Reason string `json:"reason"`
}

// IsQuarantined reports whether the index has withdrawn the whole project as unsafe.
func (s Status) IsQuarantined() bool { return s.Status == "quarantined" }

// Sentence describes the status, with the index's reason for it.
func (s Status) Sentence() string {
	return strings.TrimSpace("The project is " + s.Status + ". " + s.Reason)
}

// File is one distribution of a project. An index may announce any hash for it, or none.
type File struct {
	Filename string `json:"filename"`
	URL      string `json:"url"`
	Hashes   struct {
		SHA256 string `json:"sha256"`
		MD5    string `json:"md5"`
	} `json:"hashes"`
	RequiresPython string   `json:"requires-python"`
	UploadTime     string   `json:"upload-time"`
	Yanked         Optional `json:"yanked"`
	CoreMetadata   Optional `json:"core-metadata"`
	Provenance     Optional `json:"provenance"`
}

// Optional is a field that can be missing, false, null or a value. Present is true if the field exists, and
// Set is true if it is also neither false nor null.
type Optional struct {
	Present, Set bool
	// Text is the value if the value is a string.
	Text string
}

// UnmarshalJSON accepts any value.
func (o *Optional) UnmarshalJSON(data []byte) error {
	o.Present, o.Set = true, string(data) != "false" && string(data) != "null"
	if data[0] == '"' {
		return json.Unmarshal(data, &o.Text)
	}
	return nil
}

// Parse reads a project's page in JSON or HTML.
func Parse(data []byte) (p Page, err error) {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return parseHTML(data), nil
	}
	err = json.Unmarshal(data, &p)
	if err == nil && p.Files == nil {
		err = errors.New("it has no list of files")
	}
	return p, err
}

func parseHTML(data []byte) Page {
	var p Page
	tokens := html.NewTokenizer(bytes.NewReader(data))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		tag := tokens.Token()
		attributes := make(map[string]Optional, len(tag.Attr))
		for _, a := range tag.Attr {
			attributes[a.Key] = Optional{Present: true, Set: a.Val != "false", Text: a.Val}
		}
		switch name := attributes["name"].Text; {
		case tag.Data == "a":
			p.Files = append(p.Files, linkedFile(attributes))
		case tag.Data == "base" && p.Base == "":
			p.Base = attributes["href"].Text
		case name == "pypi:project-status":
			p.Status.Status = attributes["content"].Text
		case name == "pypi:project-status-reason":
			p.Status.Reason = attributes["content"].Text
		}
	}
	return p
}

func linkedFile(attributes map[string]Optional) File {
	f := File{
		RequiresPython: attributes["data-requires-python"].Text,
		UploadTime:     attributes["data-upload-time"].Text,
		Yanked:         attributes["data-yanked"],
		CoreMetadata:   attributes["data-core-metadata"],
		Provenance:     attributes["data-provenance"],
	}
	address, fragment, _ := strings.Cut(attributes["href"].Text, "#")
	if link, err := url.Parse(address); err == nil {
		f.URL, f.Filename = address, path.Base(link.Path)
	}
	switch algorithm, hash, _ := strings.Cut(fragment, "="); algorithm {
	case "sha256":
		f.Hashes.SHA256 = hash
	case "md5":
		f.Hashes.MD5 = hash
	}
	return f
}
