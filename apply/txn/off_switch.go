package txn

import (
	"context"
	"fmt"

	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// SetOffSwitch uses a client's own setting to switch a server off, or on again if off is false. It reports whether that
// changed anything. It needs no journal, because it replaces one file atomically, and the applied record does not
// mention that change.
func (wr *Writer) SetOffSwitch(
	ctx context.Context, clientID string, setting clients.OffSwitch, off bool,
) (changed bool, _ error) {
	path, err := disk.Resolve(setting.Path)
	if err != nil {
		return false, err
	}
	if lock := wr.clientLock(state.Dialect{Client: clientID, Scope: stack.ScopeUser}, path); lock.path != "" {
		release, err := lock.take(ctx)
		if err != nil {
			return false, err
		}
		defer release()
	}
	file, err := disk.Read(path)
	if err != nil || setting.IsSet(file.Data) == off {
		return false, err
	}
	if file.ReadOnly() {
		return false, readOnlyError(path)
	}
	edit := setting.Clear
	if off {
		edit = setting.Set
	}
	data, err := edit(file.Data)
	if err != nil {
		return false, remedy.With(fmt.Errorf("cannot edit %s: %w", path, err), "Correct that file, then try again")
	}
	if err := disk.Write(path, data, disk.Private); err != nil {
		return false, WriteError(path, err)
	}
	return true, nil
}
