// Package inventory finds the MCP servers that clients are configured with, whoever wrote them, and checks them
// against an approved list.
//
// The package only reads files. An [Entry] contains the entry's arguments, variables and headers, which may hold
// credentials. A [Report] and its findings contain none of those values.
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

// UserSupplied is used as the client and the scope of a file that the user named on the command line.
const UserSupplied = "config"

// File is a possible location of a client's configuration.
type File struct {
	Path string `json:"path"`
	// Clients lists the clients that read the file.
	Clients []string    `json:"clients"`
	Scope   stack.Scope `json:"scope"`
	// Documented is true if the vendor documents this location, and false if the location is only a convention.
	Documented bool `json:"documented"`
	Exists     bool `json:"exists"`
	Servers    int  `json:"servers"`
	// Problem says why an existing file could not be read. It never quotes the file.
	Problem string `json:"problem,omitempty"`
	// Misplaced describes any servers that the file lists under a key that its client does not read.
	Misplaced string `json:"ignored,omitempty"`

	// Resolved is Path with symlinks resolved.
	Resolved string `json:"-"`
	// Editable is true if mcpm can change the file's entries. Entries that have a Project are never editable.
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

// Inventory holds the files that were considered and the entries found in them.
type Inventory struct {
	Files   []File
	Entries []Entry
}

// Options select the files to read.
type Options struct {
	Machine clients.Machine
	// Root is the resolved folder whose project files are read.
	Root string
	// IncludeHome also reads the user's personal files.
	IncludeHome bool
	// ExtraSources lists further files to read. If a source has only a Path, its format is detected.
	ExtraSources []clients.Source
}

// Scan reads the files that the options select.
func Scan(o Options) Inventory {
	sources := clients.Sources(o.Machine, stack.ScopeProject, o.Root)
	if top := repo.Enclosing(o.Root).Top; top != o.Root {
		// Clients that are opened in a subfolder also read some files at the top of the repository.
		sources = append(sources, clients.Sources(o.Machine, stack.ScopeProject, top)...)
	}
	personal := clients.Sources(o.Machine, stack.ScopeUser, o.Root)
	for i, source := range sources {
		// When the project is the home folder, a client's project file is often its user file too.
		index := slices.IndexFunc(personal, func(userSource clients.Source) bool { return userSource.Path == source.Path })
		if index >= 0 {
			sources[i] = personal[index]
		}
	}
	if o.IncludeHome {
		sources = append(sources, personal...)
	}
	return Read(o.Root, append(sources, o.ExtraSources...))
}

// Read reads each source once. It reports a project file as unreadable if that file is a symlink that leaves the
// repository containing root.
func Read(root string, sources []clients.Source) Inventory {
	var files []File
	var firstSources []clients.Source
	checkout := repo.Enclosing(root)
	for _, source := range sources {
		client := cmp.Or(source.Client, UserSupplied)
		if index := slices.IndexFunc(files, func(file File) bool { return file.Path == source.Path }); index < 0 {
			files = append(files, File{
				Path: source.Path, Clients: []string{client}, Scope: cmp.Or(source.Scope, UserSupplied),
				Documented: source.Documented, Editable: source.Editable,
			})
			firstSources = append(firstSources, source)
		} else if client != UserSupplied && !slices.Contains(files[index].Clients, client) {
			files[index].Clients = append(files[index].Clients, client)
		}
	}
	found := Inventory{Files: files}
	for i := range files {
		file := &files[i]
		listed, err := file.read(firstSources[i], checkout)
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
	f.Misplaced = source.MisplacedServers(snapshot.Data)
	return source.List(snapshot.Data)
}
