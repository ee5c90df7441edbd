package registry_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpm/providers/registry"
	"mcpm/spec/stack"
)

const samplesFolder = "../../../shared/data/mcp-registry"

func sample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(samplesFolder, name))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the sample records are not in ../shared/data/mcp-registry")
	}
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestARealSearch(t *testing.T) {
	found, err := clientWithResponse(t, sample(t, "list-search-filesystem.json")).Search(t.Context(), "filesystem", 100)
	if err != nil {
		t.Fatal(err)
	}
	var kinds []string
	for _, entry := range found {
		kinds = append(kinds, strings.Join(entry.Kinds(), "+"))
		if entry.Status != registry.Active || entry.Published.IsZero() {
			t.Errorf("entry = %+v, want it active and with a publication time", entry)
		}
	}
	equal(t, kinds, []string{"npm", "npm", "pypi", "npm", "npm", "", "npm", "npm", "npm+oci", "mcpb"})

	variables := offerOf(t, found[0])
	equal(t, bind(t, variables, nil, env{"GCS_BUCKET": "b"}), registry.BoundOffer{
		Env: env{"GCS_BUCKET": "b", "GCS_MAKE_PUBLIC": "false"},
	})
	equal(t, variables.Hazards(), nil)

	loose := offerOf(t, found[3])
	equal(t, loose.Package.Version, "")
	equal(t, bind(t, loose, inputs{"allowed-directories": {"a,b"}}, nil).Args, texts{"--allowed-directories", "a,b"})

	repeated := offerOf(t, found[8])
	equal(t, bind(t, repeated, inputs{"directory": {"a", "b"}, "allow-cwd": {"true"}}, nil).Args,
		texts{"a", "b", "--allow-cwd"})
}

func TestRealServers(t *testing.T) {
	var documents []json.RawMessage
	if err := json.Unmarshal([]byte(sample(t, "seed-servers.json")), &documents); err != nil {
		t.Fatal(err)
	}
	documents = append(documents, []byte(sample(t, "server-context7.json")),
		[]byte(strings.ReplaceAll(sample(t, "server-github.json"), "${VERSION}", "1.2.3")))
	served, client := startRegistry(t)
	for _, document := range documents {
		if err := served.Put(document, day(1)); err != nil {
			t.Fatal(err)
		}
	}
	choose := func(name string) registry.Entry {
		entry, err := client.Choose(t.Context(), mcpPackage(name, ""), time.Time{})
		if err != nil {
			t.Fatal(err)
		}
		return entry
	}

	equal(t, offerOf(t, choose("io.github.domdomegg/airtable-mcp-server")).Package.Version, "1.7.3")
	equal(t, offerOf(t, choose("io.github.domdomegg/time-mcp-pypi")).Target(), "pypi:time-mcp-pypi")
	equal(t, choose("io.github.upstash/context7").Kinds(), []string{"npm", "remote", "mcpb"})
	equal(t, offerOf(t, choose("io.github.upstash/context7")).Package.Version, "2.0.2")

	image, token := offerOf(t, choose("io.github.github/github-mcp-server")), stack.SecretRef("token").Text()
	equal(t, image.Package.Version, "1.2.3")
	equal(t, image.Ignored, []string{"-p 127.0.0.1:8085:8085"})
	equal(t, bind(t, image, nil, nil), registry.BoundOffer{
		Env: env{"GITHUB_OAUTH_CALLBACK_PORT": "8085"}, Dropped: image.Ignored,
	})
	equal(t, bind(t, image, inputs{"token": {token}}, nil).Env["GITHUB_PERSONAL_ACCESS_TOKEN"], token)
}
