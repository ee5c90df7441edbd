package npm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"mcpm/providers/source"
)

const maxPackageJSONSize = 4 << 20

// unpack writes a tarball's files into a package's folder, and nowhere else.
func unpack(ctx context.Context, tarball io.Reader, folder *os.Root, spent *budget) error {
	buffer := make([]byte, 32<<10)
	return readArchive(ctx, tarball, spent, func(file archivedFile) error {
		if file.newFolder {
			if err := folder.MkdirAll(path.Dir(file.path), 0o755); err != nil {
				return err
			}
		}
		mode := fs.FileMode(0o644)
		if file.executable {
			mode = 0o755
		}
		out, err := folder.OpenFile(file.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
		if err != nil {
			return err
		}
		// Hiding the file's ReadFrom makes the copy use this buffer, not a new one each time.
		_, err = io.CopyBuffer(struct{ io.Writer }{out}, file.content, buffer)
		return errors.Join(err, out.Close())
	})
}

// checkIdentity keeps a lock from showing a reviewer one package and holding the hash of another.
func checkIdentity(folder *os.Root, p source.Package) error {
	file, err := folder.Open("package.json")
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxPackageJSONSize+1))
	if err != nil {
		return err
	}
	if len(data) > maxPackageJSONSize {
		return fmt.Errorf("its package.json is larger than %d MiB, the most that mcpm reads", maxPackageJSONSize>>20)
	}
	// A struct would also take "Name" for "name", which Node does not.
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &fields); err != nil {
		return fmt.Errorf("its package.json is not valid: %w", err)
	}
	name, version := as[string](fields["name"]), as[string](fields["version"])
	if name != p.Name || plainVersion(version) != plainVersion(p.Version) {
		return fmt.Errorf("its package.json says that it is %.200q", name+"@"+version)
	}
	return nil
}
