package pypi

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/html"
)

// page is a project's page in the JSON form of the simple repository API.
type page struct {
	Files  []pageFile    `json:"files"`
	Status projectStatus `json:"project-status"`
}

type projectStatus struct {
	Status string `json:"status"`
	Reason string `json:"reason"`
}

type pageFile struct {
	Filename string `json:"filename"`
	URL      string `json:"url"`
	Hashes   struct {
		SHA256 string `json:"sha256"`
	} `json:"hashes"`
	RequiresPython string        `json:"requires-python"`
	UploadTime     string        `json:"upload-time"`
	Yanked         optionalField `json:"yanked"`
	CoreMetadata   optionalField `json:"core-metadata"`
	Provenance     optionalField `json:"provenance"`
}

// optionalField is a field that can be missing, false, null or a value. present is true if the field exists, and
// set is true if it is also neither false nor null.
type optionalField struct {
	present, set bool
	// text is the value if the value is a string.
	text string
}

// UnmarshalJSON accepts any value.
func (o *optionalField) UnmarshalJSON(data []byte) error {
	o.present, o.set = true, string(data) != "false" && string(data) != "null"
	if data[0] == '"' {
		return json.Unmarshal(data, &o.text)
	}
	return nil
}

// parsePage reads a project's page in JSON or HTML.
func parsePage(data []byte) (p page, err error) {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return parseHTMLPage(data), nil
	}
	err = json.Unmarshal(data, &p)
	if err == nil && p.Files == nil {
		err = errors.New("it has no list of files")
	}
	return p, err
}

func parseHTMLPage(data []byte) page {
	var p page
	tokens := html.NewTokenizer(bytes.NewReader(data))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		tag := tokens.Token()
		attributes := make(map[string]optionalField, len(tag.Attr))
		for _, a := range tag.Attr {
			attributes[a.Key] = optionalField{present: true, set: a.Val != "false", text: a.Val}
		}
		switch name := attributes["name"].text; {
		case tag.Data == "a":
			p.Files = append(p.Files, linkedFile(attributes))
		case name == "pypi:project-status":
			p.Status.Status = attributes["content"].text
		case name == "pypi:project-status-reason":
			p.Status.Reason = attributes["content"].text
		}
	}
	return p
}

func linkedFile(attributes map[string]optionalField) pageFile {
	f := pageFile{
		RequiresPython: attributes["data-requires-python"].text,
		UploadTime:     attributes["data-upload-time"].text,
		Yanked:         attributes["data-yanked"],
		CoreMetadata:   attributes["data-core-metadata"],
		Provenance:     attributes["data-provenance"],
	}
	address, fragment, _ := strings.Cut(attributes["href"].text, "#")
	if link, err := url.Parse(address); err == nil {
		f.URL, f.Filename = address, path.Base(link.Path)
	}
	f.Hashes.SHA256 = strings.TrimPrefix(fragment, "sha256=")
	return f
}
