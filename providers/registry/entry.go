package registry

import (
	"encoding/json"
	"errors"
	"time"
)

// Status says whether a version is still meant to be used.
type Status string

// These are the states of a version. A publisher sets them, and so do moderators, who delete spam and malware.
const (
	Active     Status = "active"
	Deprecated Status = "deprecated"
	Deleted    Status = "deleted"
)

// Entry is one version of a server in the registry. All its text comes from the publisher, and is unsigned.
type Entry struct {
	Name          string `json:"name"`
	Version       string `json:"version"`
	Title         string `json:"title,omitempty"`
	Description   string `json:"description,omitempty"`
	Repository    string `json:"repository,omitempty"`
	Status        Status `json:"status"`
	StatusMessage string `json:"status_message,omitempty"`
	// Published is zero if the registry does not say.
	Published time.Time `json:"published,omitzero"`

	// packages and remotes are decoded on demand, so that a malformed item does not affect the others.
	packages, remotes []json.RawMessage
}

// record is the API's envelope around a server.json.
type record struct {
	Server struct {
		Name        string `json:"name"`
		Version     string `json:"version"`
		Title       string `json:"title"`
		Description string `json:"description"`
		Repository  struct {
			URL string `json:"url"`
		} `json:"repository"`
		Packages []json.RawMessage `json:"packages"`
		Remotes  []json.RawMessage `json:"remotes"`
	} `json:"server"`
	Meta struct {
		Official struct {
			Status        Status `json:"status"`
			StatusMessage string `json:"statusMessage"`
			PublishedAt   string `json:"publishedAt"`
		} `json:"io.modelcontextprotocol.registry/official"`
	} `json:"_meta"`
}

func parseEntry(data []byte) (Entry, error) {
	var r record
	if err := json.Unmarshal(data, &r); err != nil {
		return Entry{}, err
	}
	server, meta := r.Server, r.Meta.Official
	if !isName(server.Name) || !isVersion(server.Version) {
		return Entry{}, errors.New("the record has no valid name and version")
	}
	// An invalid time is left zero, which policy treats as a new release.
	published, _ := time.Parse(time.RFC3339, meta.PublishedAt)
	return Entry{
		Name: server.Name, Version: server.Version,
		Title: server.Title, Description: server.Description, Repository: server.Repository.URL,
		Status: meta.Status.normalize(), StatusMessage: meta.StatusMessage, Published: published.UTC(),
		packages: server.Packages, remotes: server.Remotes,
	}, nil
}

// normalize treats a missing status as active, because a company's registry may not track one. It treats an unknown
// status as deprecated.
func (s Status) normalize() Status {
	switch s {
	case "", Active:
		return Active
	case Deleted:
		return Deleted
	default:
		return Deprecated
	}
}
