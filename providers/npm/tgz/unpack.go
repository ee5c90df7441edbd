package tgz

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
)

// Unpack writes a tarball's files into a package's folder. It cannot write outside that folder.
func Unpack(ctx context.Context, tarball io.Reader, folder *os.Root, budget *Budget) error {
	buffer := make([]byte, 32<<10)
	return Walk(ctx, tarball, budget, func(file File) error {
		if file.needsFolder {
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
		// Hiding the file's ReadFrom method makes the copy reuse this buffer instead of allocating one.
		_, err = io.CopyBuffer(struct{ io.Writer }{out}, file.content, buffer)
		return errors.Join(err, out.Close())
	})
}
