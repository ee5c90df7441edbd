package configfile

import (
	"errors"
	"slices"

	"mcpm/providers/clients/tree"
	"mcpm/spec/diag"
)

// A Flag is a value in a JSON settings file whose presence switches something on or off, such as a server's name in a
// list of disabled servers.
type Flag struct {
	// Keys leads from the top of the file to the list or map that holds Value. It is never empty.
	Keys []string
	// Value is an item of a list if its key is empty, and otherwise a member of a map.
	Value *tree.Node
}

// IsSet reports whether a file has the flag. A file that cannot be parsed does not have it.
func (f Flag) IsSet(data []byte) bool {
	d, err := f.parse(data)
	if err != nil {
		return false
	}
	path := f.existingPath(d)
	return len(path) > len(f.Keys) && tree.Equal(f.findIn(path[len(path)-1]), f.Value)
}

// Set returns the file with the flag, and with any list or map that was missing on the way to it.
func (f Flag) Set(data []byte) ([]byte, error) {
	d, err := f.parse(data)
	if err != nil {
		return nil, err
	}
	path := f.existingPath(d)
	parent, missingKeys := path[len(path)-1], f.Keys[len(path)-1:]
	added := f.Value
	for _, key := range slices.Backward(missingKeys) {
		added = &tree.Node{Kind: containerKindFor(added), Key: key, Children: []*tree.Node{added}}
	}
	if parent.Kind != containerKindFor(added) {
		return nil, errors.New(parent.Key + " has a value of the wrong type")
	}
	return d.bytesWith(tree.Change{Parent: parent, Old: Flag{Value: added}.findIn(parent), New: added})
}

// Clear returns the file without the flag, and without any list or map that held nothing else. The file must have the
// flag.
func (f Flag) Clear(data []byte) ([]byte, error) {
	d, err := f.parse(data)
	if err != nil {
		return nil, err
	}
	path := f.existingPath(d)
	last := len(path) - 1
	removed := f.findIn(path[last])
	for last > 0 && len(path[last].Children) == 1 {
		removed = path[last]
		last--
	}
	return d.bytesWith(tree.Change{Parent: path[last], Old: removed})
}

func (f Flag) parse(data []byte) (*Document, error) {
	isTopLevelList := len(f.Keys) == 1 && containerKindFor(f.Value) == tree.List
	return (&Format{Root: f.Keys[0], IsList: isTopLevelList}).Parse(data)
}

// existingPath returns the top of the file, followed by the value of each of the flag's keys, as far as they exist.
func (f Flag) existingPath(d *Document) []*tree.Node {
	path := []*tree.Node{d.Top()}
	for _, key := range f.Keys {
		next := tree.Value(path[len(path)-1], key)
		if next == nil {
			break
		}
		path = append(path, next)
	}
	return path
}

// findIn returns the list's item that equals the flag's value, or the map's member with the same key, or else nil.
func (f Flag) findIn(container *tree.Node) *tree.Node {
	if f.Value.Key != "" {
		return container.Get(f.Value.Key)
	}
	for _, item := range listItems(container) {
		if tree.Equal(item, f.Value) {
			return item
		}
	}
	return nil
}

// containerKindFor returns the kind of container that can hold child: a map if it has a key, and otherwise a list.
func containerKindFor(child *tree.Node) tree.Kind {
	if child.Key == "" {
		return tree.List
	}
	return tree.Map
}

// bytesWith returns the whole file with the change made, including any byte order mark.
func (d *Document) bytesWith(change tree.Change) ([]byte, error) {
	changed, err := d.apply([]tree.Change{change})
	if err != nil {
		return nil, err
	}
	if d.hasBOM {
		return []byte(diag.BOM + changed.text), nil
	}
	return []byte(changed.text), nil
}
