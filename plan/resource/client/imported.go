package client

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
)

// importedEntry is an entry that an earlier release of mcpm imported under another name or into another file, and
// listed in imported.json. The entry is removed when its server is applied, and restored when that server is
// removed.
type importedEntry struct {
	state.Dialect
	Path   string        `json:"path"`
	InRepo bool          `json:"in_repo,omitempty"`
	Name   string        `json:"name"`
	Server string        `json:"server"`
	Value  clients.Entry `json:"value"`
	// Fragment is the entry's original text. If there is none, Value is written instead.
	Fragment secrets.Sealed `json:"fragment"`
}

// importedFile is the content of imported.json. The entries are encrypted, because they may hold credentials.
type importedFile struct {
	disk.Versioned
	Entries secrets.Sealed `json:"entries"`
}

var importedFormat = disk.Format[importedFile]{
	Name: "list of imported entries", Version: 1, Remedy: `Delete it and run "mcpm import" again`,
}

func readImported(ws *workspace.Workspace) ([]importedEntry, error) {
	path := filepath.Join(filepath.Dir(ws.Checkout.RecordPath()), "imported.json")
	file, err := importedFormat.Load(path)
	if err != nil || file.Version() == 0 {
		return nil, err
	}
	var entries []importedEntry
	data, err := ws.Home.Key().Open(file.Entries)
	if err == nil {
		err = json.Unmarshal(data, &entries)
	}
	if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot read %s: %w", path, err), "%s", importedFormat.Remedy)
	}
	return entries, nil
}

// observeImported reads the files of the imported entries whose server is desired or applied. It skips a file that has
// moved or no longer parses, instead of failing the plan.
func (k *Kind) observeImported(o *resource.Observation) error {
	entries, err := readImported(o.Workspace)
	for _, entry := range entries {
		_, wanted := o.Desired.Record.Servers[entry.Server]
		_, applied := o.Observed.Applied.Servers[entry.Server]
		resolved, _ := o.Workspace.ResolveFile(entry.Path, entry.InRepo)
		if resolved != entry.Path || !wanted && !applied {
			continue
		}
		if _, read := k.files[entry.Path]; !read {
			files, err := readFiles(map[string]state.File{entry.Path: {Dialect: entry.Dialect}})
			if err != nil {
				continue
			}
			k.files[entry.Path] = files[entry.Path]
		}
		k.imported = append(k.imported, entry)
	}
	return err
}

// diffImported removes an imported entry once its server is applied, and puts it back when that server is removed.
func (d *differ) diffImported(entry importedEntry) {
	actual, address := d.files[entry.Path], addr.Entry(entry.Client, entry.Name)
	_, serverKept := d.Result.Record.Servers[entry.Server]
	_, applied := d.Observed.Applied.Servers[entry.Server]
	if d.isManaged(entry.Path, entry.Name) || !d.Selected.Has(address) {
		return
	}
	file := state.File{Dialect: entry.Dialect, InRepo: entry.InRepo}
	s := slot{name: entry.Name, path: entry.Path, readers: []string{entry.Client}}
	shown := newObject(entry.Path, mask(entry.Value))
	switch {
	case serverKept && actual.EntryEquals(entry.Name, &entry.Value):
		d.editUnmanaged(file, s, change.Change{Before: shown}, change.Edit{Name: entry.Name})
		d.AddFinding(finding.Info, finding.EntryImported, address,
			address.String()+" is removed, since it was imported into the stack",
			`It is kept encrypted, and "mcpm destroy" puts it back.`)
	case !serverKept && applied && actual.Snapshot.Exists && actual.EntryEquals(entry.Name, nil):
		edit := change.Edit{Name: entry.Name, Restore: entry.Fragment}
		if entry.Fragment == nil {
			if _, err := actual.Format.Normalize(entry.Value); err != nil {
				d.AddFinding(finding.Warning, finding.EntryImported, address,
					fmt.Sprintf("%s cannot be put back: %v", address, err), "Add it again in the client.")
				return
			}
			edit.Value = &entry.Value
		}
		d.editUnmanaged(file, s, change.Change{After: shown}, edit)
		d.AddFinding(finding.Info, finding.EntryImported, address,
			address.String()+" is put back, since the server that it became is removed",
			"If you no longer want it, remove it in the client.")
	}
}
