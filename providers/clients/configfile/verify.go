package configfile

import (
	"errors"
	"fmt"
	"slices"

	"mcpm/providers/clients/tree"
)

// apply makes the changes, then parses the result and checks that it has exactly those changes. A bug in an editor
// therefore causes an error instead of damaging a user's file.
func (d *Document) apply(changes []tree.Change) (*Document, error) {
	if len(changes) == 0 {
		return d, nil
	}
	if slices.ContainsFunc(changes, func(c tree.Change) bool { return c.Parent.Sealed }) {
		return nil, fmt.Errorf("%s is built from an alias, a merge key or dotted keys in braces, "+
			"so its entries cannot be edited one by one; write it out plainly and try again", d.format.RootKey())
	}
	text, err := d.file.Apply(changes)
	if err != nil {
		return nil, fmt.Errorf("%w; put it back by hand", err)
	}
	result, err := d.format.parse(text, d.hasBOM)
	wanted := d.withoutEmptyRootKey(tree.WithChanges(d.file.Top(), changes))
	if err != nil || !tree.Equal(wanted, d.withoutEmptyRootKey(result.file.Top())) {
		return nil, d.sideEffectError()
	}
	return result, nil
}

// withoutEmptyRootKey returns top without its root key if that is empty, because TOML cannot distinguish an empty
// table from an absent one.
func (d *Document) withoutEmptyRootKey(top *tree.Node) *tree.Node {
	return tree.NewMap("", slices.DeleteFunc(slices.Clone(top.Children), func(n *tree.Node) bool {
		return n.Key == d.format.RootKey() && n.IsContainer() && len(n.Children) == 0
	})...)
}

func (d *Document) sideEffectError() error {
	const problem = "the edit would change other parts of the file"
	if d.format.Syntax == SyntaxYAML {
		return errors.New(problem + "; if the entry has an anchor (&name) that is used elsewhere, " +
			"replace each alias (*name) with its value and try again")
	}
	return errors.New(problem + "; remove the entry from the file by hand and try again")
}
