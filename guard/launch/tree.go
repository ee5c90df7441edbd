package launch

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"mcpm/providers/disk"
	"mcpm/providers/store"
	"mcpm/spec/remedy"
)

// leasedTree is the folder that a packaged server runs from. It is zero for a server that has no package.
type leasedTree struct {
	// path contains no symlinks, because symlinks on the way to mcpm's home would not exist inside a sandbox.
	path string
	// lease keeps "mcpm gc" from deleting the installed tree, and copy is the server's writable copy of that tree.
	lease store.Lease
	copy  store.Copy
	// scratch, if set, is the temporary folder that contains the copy. It is deleted on release.
	scratch string
}

func (t leasedTree) release() {
	t.lease.Release()
	t.copy.Release()
	if t.scratch != "" {
		_ = disk.RemoveTree(t.scratch) // "mcpm gc" removes anything that is left.
	}
}

// leaseTree protects the server's installed files from "mcpm gc", verifies them, and opens the copy that the server
// runs from.
func (l launcher) leaseTree() (tree leasedTree, err error) {
	pkg, trees := l.server.Package, l.checkout.Home.Store()
	if pkg == nil {
		return tree, nil
	}
	tree.lease, err = trees.AcquireLease(pkg.Tree)
	if err == nil {
		err = trees.Check(pkg.Tree)
	}
	if err != nil {
		return tree, l.storeError(err)
	}
	tree.path = trees.Path(pkg.Tree)
	if pkg.Image == "" {
		if err := l.openCopy(&tree); err != nil {
			return tree, disk.Advise(fmt.Errorf("cannot prepare the files of %s: %w", l.address, err))
		}
	}
	tree.path, err = disk.Resolve(tree.path)
	return tree, err
}

// storeError adds advice to an error about a package that is altered or missing in the store.
func (l launcher) storeError(err error) error {
	if altered, ok := errors.AsType[*store.AlteredError](err); ok {
		return remedy.With(fmt.Errorf("%s was altered in the store after it was installed (%s %s)", l.address,
			altered.Path, altered.Reason),
			"Run \"mcpm apply\" in %s to install the reviewed bytes again; it keeps what the server has saved", l.record.Root)
	}
	if errors.Is(err, store.ErrMissing) {
		return remedy.With(fmt.Errorf("%s is missing from the store", l.address), "Run \"mcpm apply\" in %s", l.record.Root)
	}
	return err
}

// openCopy opens the server's persistent copy of its package when a client starts it, and a temporary copy otherwise.
func (l launcher) openCopy(tree *leasedTree) (err error) {
	home, copies := l.checkout.Home, l.checkout.ServerCopies(l.address.Name())
	if !l.forClient {
		if err := os.MkdirAll(home.CacheDir(), disk.Private.Dir); err != nil {
			return err
		}
		tree.scratch, err = os.MkdirTemp(home.CacheDir(), "stage-")
		if err != nil {
			return err
		}
		copies = store.Copies(tree.scratch)
	}
	tree.copy, err = home.Store().OpenCopy(l.server.Package.Tree, copies)
	if err != nil {
		return err
	}
	tree.path = tree.copy.Tree
	if names := tree.copy.SetAside; len(names) > 0 {
		const maxNames = 3
		list := strings.Join(names[:min(len(names), maxNames)], ", ")
		if len(names) > maxNames {
			list += fmt.Sprintf(" and %d more", len(names)-maxNames)
		}
		l.warn("%s starts from the reviewed files, so what it had saved as %s is now in %s", l.address, list,
			tree.copy.AsideDir)
	}
	return nil
}
