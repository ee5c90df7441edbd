package plan

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
)

// Imported is an entry that an earlier version of mcpm imported under another
// name or into another file, and noted in the checkout's state. It leaves when
// its server is applied, and returns when the server goes.
type Imported struct {
	state.Dialect
	Path   string        `json:"path"`
	InRepo bool          `json:"in_repo,omitempty"`
	Name   string        `json:"name"`
	Server string        `json:"server"`
	Value  clients.Entry `json:"value"`
	// Fragment is its source, to be put back. Without one, Value is written anew.
	Fragment secrets.Sealed `json:"fragment"`
}

// importedFile is encrypted, because the entries may hold credentials.
type importedFile struct {
	disk.Versioned
	Entries secrets.Sealed `json:"entries"`
}

var importedFormat = disk.Format[importedFile]{
	Name: "list of imported entries", Version: 1, Remedy: `Delete it and run "mcpm import" again`,
}

func (w *Workspace) importedPath() string {
	return filepath.Join(filepath.Dir(w.Checkout.RecordPath()), "imported.json")
}

func (w *Workspace) imported() ([]Imported, error) {
	file, err := importedFormat.Load(w.importedPath())
	if err != nil || file.Version() == 0 {
		return nil, err
	}
	var entries []Imported
	data, err := w.Home.Key().Open(file.Entries)
	if err == nil {
		err = json.Unmarshal(data, &entries)
	}
	if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot read %s: %w", w.importedPath(), err), "%s", importedFormat.Remedy)
	}
	return entries, nil
}

// observeImported reads the files of the imported entries that still matter.
// One that has moved or no longer parses is not worth stopping a plan for.
func (w *Workspace) observeImported(desired Desired, seen *Observed) error {
	// A review judges the repository's files without pinning, and must not depend on what one machine has imported.
	if desired.Pins == nil && desired.Rules != nil {
		return nil
	}
	entries, err := w.imported()
	for _, entry := range entries {
		_, wanted := desired.Record.Servers[entry.Server]
		_, applied := seen.Applied.Servers[entry.Server]
		if resolved, _ := w.resolveClientFile(entry.Path, entry.InRepo); resolved != entry.Path || !wanted && !applied {
			continue
		}
		if _, read := seen.Files[entry.Path]; !read {
			files, err := readClientFiles(map[string]state.File{entry.Path: {Dialect: entry.Dialect}})
			if err != nil {
				continue
			}
			seen.Files[entry.Path] = files[entry.Path]
		}
		seen.Imported = append(seen.Imported, entry)
	}
	return err
}

func (d *differ) imported(entry Imported) {
	actual, address := d.seen.Files[entry.Path], addr.Entry(entry.Client, entry.Name)
	_, stays := d.out.Record.Servers[entry.Server]
	_, applied := d.seen.Applied.Servers[entry.Server]
	if d.spokenFor(entry.Path, entry.Name) || !d.selected.Has(address) {
		return
	}
	file := state.File{Dialect: entry.Dialect, InRepo: entry.InRepo}
	here := slot{name: entry.Name, path: entry.Path, readers: []string{entry.Client}}
	shown := entryObject(entry.Path, mask(entry.Value))
	switch {
	case stays && actual.Holds(entry.Name, &entry.Value):
		d.editStranger(file, here, Change{Before: shown}, EntryEdit{Name: entry.Name})
		d.note(finding.Info, finding.EntryImported, address,
			address.String()+" is removed, since it was imported into the stack",
			`It is kept encrypted, and "mcpm destroy" puts it back.`)
	case !stays && applied && actual.Snapshot.Exists && actual.Holds(entry.Name, nil):
		edit := EntryEdit{Name: entry.Name, Restore: entry.Fragment}
		if entry.Fragment == nil {
			if _, err := actual.Format.Fit(entry.Value); err != nil {
				d.note(finding.Warning, finding.EntryImported, address, fmt.Sprintf("%s cannot be put back: %v", address, err),
					"Add it again in the client.")
				return
			}
			edit.Value = &entry.Value
		}
		d.editStranger(file, here, Change{After: shown}, edit)
		d.note(finding.Info, finding.EntryImported, address,
			address.String()+" is put back, since the server that it became is removed",
			"Remove it in the client if it should go too.")
	}
}
