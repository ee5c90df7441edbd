// Package inventory finds the MCP servers that clients are configured with,
// whoever wrote them, and judges them against an approved list.
//
// It reads files and does nothing else. An [Entry] holds its values, which may
// be credentials; a [Report] and its findings hold none.
package inventory

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/spec/addr"
	"mcpm/spec/stack"
)

// Named is the client, and the scope, of a file that the user named.
const Named = "config"

// File is a path that was considered.
type File struct {
	Path string `json:"path"`
	// Clients are those that read it.
	Clients []string    `json:"clients"`
	Scope   stack.Scope `json:"scope"`
	// Documented says that a vendor bears the location out; otherwise it is a convention.
	Documented bool `json:"documented"`
	Exists     bool `json:"exists"`
	Servers    int  `json:"servers"`
	// Problem says why a file that is there could not be read. It never quotes the file.
	Problem string `json:"problem,omitempty"`
	// Ignored says where the file has servers that its client does not read.
	Ignored string `json:"ignored,omitempty"`

	// Resolved is Path with its links followed.
	Resolved string `json:"-"`
	// Editable says that mcpm can change the file's entries, other than those of a Project.
	Editable bool `json:"-"`
}

// Entry is one configured server.
type Entry struct {
	clients.Listed
	File File
}

// Client returns the first client that reads the entry.
func (e Entry) Client() string { return e.File.Clients[0] }

// Address returns the address of the entry under its first client.
func (e Entry) Address() addr.Address { return addr.Entry(e.Client(), e.Name) }

// Inventory is what was found, and where it was looked for.
type Inventory struct {
	Files   []File
	Entries []Entry
}

// Options say where to look.
type Options struct {
	Machine clients.Machine
	// Root is the resolved folder whose project files are read.
	Root string
	// Home adds the user's own files.
	Home bool
	// Also holds further sources. One with only a Path is in whatever format suits it.
	Also []clients.Source
}

// Take reads the files that the options call for.
func Take(o Options) Inventory {
	sources := clients.Sources(o.Machine, stack.ScopeProject, o.Root)
	if top := repo.Enclosing(o.Root).Top; top != o.Root {
		// Clients find some project files from a subfolder.
		sources = append(sources, clients.Sources(o.Machine, stack.ScopeProject, top)...)
	}
	personal := clients.Sources(o.Machine, stack.ScopeUser, o.Root)
	for i, source := range sources {
		// In the home folder, many a client's project file is the user's own.
		if at := slices.IndexFunc(personal, func(own clients.Source) bool { return own.Path == source.Path }); at >= 0 {
			sources[i] = personal[at]
		}
	}
	if o.Home {
		sources = append(sources, personal...)
	}
	return Read(o.Root, append(sources, o.Also...))
}

// Read reads each source once. No link leads a project's file out of the repository around root.
func Read(root string, sources []clients.Source) Inventory {
	var files []File
	var firsts []clients.Source
	checkout := repo.Enclosing(root)
	for _, source := range sources {
		client := cmp.Or(source.Client, Named)
		if at := slices.IndexFunc(files, func(file File) bool { return file.Path == source.Path }); at < 0 {
			files = append(files, File{
				Path: source.Path, Clients: []string{client}, Scope: cmp.Or(source.Scope, Named),
				Documented: source.Documented, Editable: source.Editable,
			})
			firsts = append(firsts, source)
		} else if client != Named && !slices.Contains(files[at].Clients, client) {
			files[at].Clients = append(files[at].Clients, client)
		}
	}
	found := Inventory{Files: files}
	for i := range files {
		file := &files[i]
		listed, err := file.read(firsts[i], checkout)
		if pathError, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathError.Err
		}
		file.Servers = len(listed)
		if err != nil && file.Exists {
			file.Problem = err.Error()
		}
		for _, server := range listed {
			entry := Entry{Listed: server, File: *file}
			if server.Reader != "" {
				entry.File.Clients = []string{server.Reader}
			}
			found.Entries = append(found.Entries, entry)
		}
	}
	return found
}

func (f *File) read(source clients.Source, checkout repo.Repo) (listed []clients.Listed, err error) {
	resolve := disk.Resolve
	if f.Scope == stack.ScopeProject {
		resolve = checkout.Resolve
	}
	f.Exists = disk.Exists(f.Path)
	f.Resolved, err = resolve(f.Path)
	if err != nil {
		return nil, err
	}
	snapshot, err := disk.Read(f.Resolved)
	if err != nil || !snapshot.Exists {
		f.Exists = f.Exists || errors.Is(err, fs.ErrPermission)
		return nil, err
	}
	f.Ignored = source.Ignored(snapshot.Data)
	return source.List(snapshot.Data)
}
