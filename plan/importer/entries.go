package importer

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpm/plan/inventory"
	"mcpm/plan/inventory/launcher"
	"mcpm/providers/clients"
	"mcpm/spec/stack"
)

// readClients reads the files of every client, including clients that are not imported from, because the import
// must not overwrite their entries.
func (im *importer) readClients() {
	ws := im.ws
	found := inventory.Scan(inventory.Options{
		Machine: ws.Machine, Root: ws.Root(), IncludeHome: true, ExtraSources: im.customFiles(im.Stack.Clients...),
	})
	for _, file := range found.Files {
		readByAnother := func(e inventory.Entry) bool { return e.Reader != "" && e.File.Path == file.Path }
		switch {
		case !slices.ContainsFunc(file.Clients, im.importsFrom):
		case file.Problem != "":
			im.skip(im.shortPath(file.Path), "it cannot be read: "+file.Problem)
		case file.Misplaced != "" && slices.ContainsFunc(found.Entries, readByAnother):
			im.note(im.shortPath(file.Path), "it "+file.Misplaced)
		case file.Misplaced != "":
			im.skip(im.shortPath(file.Path), "it "+file.Misplaced+"; move them there and import again")
		}
	}
	records, _ := ws.Home.Records("") // Entries in a damaged record count as unmanaged.
	for _, e := range found.Entries {
		if e.Project != "" && e.Project != ws.Repo.Top && e.Project != ws.Root() {
			continue
		}
		im.projectHasEntries = im.projectHasEntries || e.File.Scope == stack.ScopeProject
		if inventory.AppliedBy(records, e) == "" && launcher.Parse(e.Entry).Manager != launcher.MCPM {
			im.unmanaged, im.unmanagedByName[e.Name] = append(im.unmanaged, e), append(im.unmanagedByName[e.Name], e)
		}
	}
}

// chosenEntries returns the entries to import, in this order: project entries, user-wide entries, and the user's
// personal entries for this project. The personal stack takes only the user-wide entries.
func (im *importer) chosenEntries() []inventory.Entry {
	var chosen []inventory.Entry
	// personal holds the names of the entries that stay personal, by file. files keeps those files in order.
	var files []string
	personal := map[string][]string{}
	for _, e := range im.unmanaged {
		switch path := e.File.Path; {
		case !slices.ContainsFunc(e.File.Clients, im.importsFrom):
		case im.ws.Personal && (e.File.Scope == stack.ScopeProject || e.Project != ""): // It belongs to a project.
		case !isPersonal(e) || im.ws.Personal || im.wantsPersonal(e):
			chosen = append(chosen, e)
		default:
			if personal[path] == nil {
				files = append(files, path)
			}
			personal[path] = append(personal[path], strconv.Quote(e.Name))
		}
	}
	for _, path := range files {
		im.skip(strings.Join(personal[path], ", ")+" in "+im.shortPath(path),
			`servers in your own files stay personal; "mcpm -g import" adds them to your personal stack, and `+
				"--include-home to this one, for everyone who uses it")
	}
	rank := func(e inventory.Entry) int {
		switch {
		case !isPersonal(e):
			return 0
		case e.Project == "":
			return 1
		}
		return 2
	}
	slices.SortStableFunc(chosen, func(a, b inventory.Entry) int { return cmp.Compare(rank(a), rank(b)) })
	return chosen
}

// isPersonal reports whether an entry is in one of the user's own files, rather than in one that the team shares.
func isPersonal(e inventory.Entry) bool {
	return e.File.Scope != stack.ScopeProject || strings.Contains(filepath.Base(e.File.Path), ".local.")
}

// wantsPersonal reports whether to import a personal entry. It does if the user asked for personal entries, or if
// the stack is evidently not shared: it is outside a git repository, and the project's files have no entries.
func (im *importer) wantsPersonal(e inventory.Entry) bool {
	client, known := clients.Lookup(e.Client())
	if im.IncludeHome || known && !client.HasProjectScope() && slices.Contains(im.From, client.ID) {
		return true
	}
	return e.Project == "" && !im.ws.Repo.Git && !im.projectHasEntries
}
