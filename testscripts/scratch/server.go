package scratch

import (
	_ "embed"
	"encoding/json"
	"time"

	"mcpm/testscripts/npmregistry"
)

// Server is a Node program that answers every request with a description of how it was started.
//
//go:embed server.js
var Server string

// ScriptedServer is a Node MCP server whose tools and replies are set by the file says.json beside it.
//
//go:embed scripted.js
var ScriptedServer string

// Manifest is the part of a package.json that tests vary.
type Manifest struct {
	Name         string            `json:"name"`
	Version      string            `json:"version"`
	Bin          string            `json:"bin"`
	MCPName      string            `json:"mcpName,omitempty"`
	Description  string            `json:"description,omitempty"`
	Dependencies map[string]string `json:"dependencies,omitempty"`
	Scripts      map[string]string `json:"scripts,omitempty"`
	// Replies, if set, makes the program a [ScriptedServer] with this text as its says.json.
	Replies string `json:"-"`
}

// Publish releases a package whose program is [Server]. The note only changes the tarball's bytes.
func Publish(to *npmregistry.Registry, manifest Manifest, released time.Time, note string) error {
	manifest.Bin = "server.js"
	packageJSON, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	files := map[string][]byte{"package.json": packageJSON, "server.js": []byte(Server), "note": []byte(note)}
	if manifest.Replies != "" {
		files["server.js"], files["says.json"] = []byte(ScriptedServer), []byte(manifest.Replies)
	}
	return to.Publish(files, released)
}
