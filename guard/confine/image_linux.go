package confine

import (
	"fmt"
	"os"
	"path/filepath"

	"mcpm/guard/confine/jail"
	"mcpm/spec/remedy"
)

// mountImage mounts an image, if there is one, wherever the view has no other mount.
func (v *view) mountImage(image string) error {
	if image == "" {
		return nil
	}
	root, _ := v.resolve(image)
	if err := v.mountImageEntries(root, "/"); err != nil {
		return remedy.With(fmt.Errorf("read the image: %w", err), "Run \"mcpm apply\" to unpack it again")
	}
	return nil
}

// mountImageEntries mounts each entry of an image's folder separately, so that mount points are created beside the
// entries and not inside the image. A file or symlink that is in the way of another mount is left out.
func (v *view) mountImageEntries(root, folder string) error {
	entries, err := os.ReadDir(filepath.Join(root, folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		_, taken := v.mounts[path]
		switch {
		case !v.containsMount(path):
			v.addMount(jail.ReadOnly, path, filepath.Join(root, path))
		case !taken && entry.IsDir():
			if err := v.mountImageEntries(root, path); err != nil {
				return err
			}
		}
	}
	return nil
}
