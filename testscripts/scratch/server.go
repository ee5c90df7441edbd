package scratch

import (
	_ "embed"
	"encoding/json"
	"time"

	"mcpm/testscripts/registry"
)

// Server is a Node program that answers every request with how it was started.
//
//go:embed server.js
var Server string

// Manifest is the part of a package.json that tests vary.
type Manifest struct {
	Name         string            `json:"name"`
	Version      string            `json:"version"`
	Bin          string            `json:"bin"`
	MCPName      string            `json:"mcpName,omitempty"`
	Description  string            `json:"description,omitempty"`
	Dependencies map[string]string `json:"dependencies,omitempty"`
	Scripts      map[string]string `json:"scripts,omitempty"`
}

// Publish releases a package whose program is [Server]. The note only changes its bytes.
func Publish(to *registry.Registry, manifest Manifest, released time.Time, note string) error {
	manifest.Bin = "server.js"
	packageJSON, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	return to.Publish(map[string][]byte{"package.json": packageJSON, "server.js": []byte(Server), "note": []byte(note)}, released)
}
