package plan

import (
	"fmt"
	"path/filepath"
	"strings"

	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// place is where one client of the stack reads its entries on this machine.
type place struct {
	client *clients.Client
	scope  stack.Scope
	// path is empty for a client that is skipped here.
	path string
	// writer is the first client that reads the file, whose format it is written in.
	writer *place
}

func (p *place) format() *clients.Format { return p.writer.client.Format(p.writer.scope) }

// placeClients finds each client's file, and adds it to the desired record.
func (t *translation) placeClients() []*place {
	var places []*place
	writers := map[string]*place{}
	for _, declared := range t.config.Clients {
		client, _ := clients.Lookup(declared.ID)
		here := &place{client: client, scope: declared.Scope}
		here.writer = here
		places = append(places, here)

		path, inRepo := t.locate(client, declared)
		if path == "" {
			continue
		}
		if writer, shared := writers[path]; !shared {
			writers[path] = here
			t.desired.Record.Files[path] = state.File{
				Dialect: state.Dialect{Client: client.ID, Scope: declared.Scope},
				InRepo:  inRepo,
				Entries: map[string]state.Entry{},
			}
		} else if writer.scope == here.scope && writer.format().Compatible(here.format()) {
			here.writer = writer
		} else {
			t.refuse(declared.Range, "Two clients cannot share this file",
				fmt.Sprintf("%s and %s both lead to %s, but need different entries in it. Give one of them a path of its own.",
					addr.Client(writer.client.ID), addr.Client(client.ID), path))
		}
		here.path = path
	}
	return places
}

// locate returns the client's resolved file, or "" if it has none here.
func (t *translation) locate(client *clients.Client, declared stack.Client) (path string, inRepo bool) {
	inRepo = declared.Scope == stack.ScopeProject
	switch {
	case declared.Path != "":
		inRepo = !declared.PathIsLocal
		path = filepath.Clean(t.expand(declared.Path))
		if !filepath.IsAbs(path) {
			path = filepath.Join(t.Root(), path)
		}
	case inRepo && t.desired.Record.Files[client.FirstProjectFile(t.Root())].InRepo:
		// Another client is about to make the file that this one prefers.
		path = client.FirstProjectFile(t.Root())
	case inRepo || client.Installed(t.Machine):
		path = client.Locate(t.Machine, declared.Scope, t.Root())
	default:
		t.note(finding.Info, finding.ClientNotInstalled, addr.Client(client.ID),
			fmt.Sprintf("%s is skipped: %s is not installed here", addr.Client(client.ID), client.Title),
			"If you install it, start it once and apply again.")
		return "", false
	}
	resolved, err := t.resolveClientFile(path, inRepo)
	if relative, _ := disk.Within(t.Root(), resolved); err == nil && t.isStackFile(resolved) {
		t.refuse(declared.Range, "Cannot use the file of "+addr.Client(client.ID).String(),
			relative+" is one of the stack's own files. Choose another path.")
	}
	if err != nil {
		t.refuse(declared.Range, "Cannot use the file of "+addr.Client(client.ID).String(),
			fmt.Sprintf("%v. To use a file outside the repository, set this client's path in %s.", err, stack.LocalFileName))
	}
	return resolved, inRepo
}

func (t *translation) isStackFile(path string) bool {
	relative, _ := disk.Within(t.Root(), path)
	return strings.HasSuffix(relative, ".hcl") || strings.HasPrefix(relative, lock.DirName)
}

// resolveClientFile follows links: a user's own anywhere, a repository's only inside it.
func (w *Workspace) resolveClientFile(path string, inRepo bool) (string, error) {
	if inRepo {
		return w.Repo.Resolve(path)
	}
	return disk.Resolve(path)
}
