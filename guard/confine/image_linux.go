package confine

import (
	"fmt"
	"os"
	"path/filepath"

	"mcpm/guard/confine/jail"
	"mcpm/spec/remedy"
)

// showImage fills what the view leaves free with an image, if there is one.
func (v *view) showImage(image string) error {
	if image == "" {
		return nil
	}
	root, _ := v.trace(image)
	if err := v.spread(root, "/"); err != nil {
		return remedy.With(fmt.Errorf("read the image: %w", err), "Run \"mcpm apply\" to unpack it again")
	}
	return nil
}

// spread mounts a folder of the image entry by entry, so that mount points are
// made beside the entries and not in the image. A link or file that is in the way of one is left out.
func (v *view) spread(root, folder string) error {
	entries, err := os.ReadDir(filepath.Join(root, folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		_, taken := v.mounts[path]
		switch {
		case !v.leadsToMount(path):
			v.put(jail.ReadOnly, path, filepath.Join(root, path))
		case !taken && entry.IsDir():
			if err := v.spread(root, path); err != nil {
				return err
			}
		}
	}
	return nil
}
