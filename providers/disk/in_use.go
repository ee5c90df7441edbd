package disk

import (
	"errors"
	"io/fs"
	"os"
	"time"

	"mcpm/spec/remedy"
)

// ErrInUse means that Windows refused access to a file because another program has it open.
var ErrInUse = errors.New("another program has it open")

// inUseTimeout is long enough for a virus scanner, an indexer or a client that is saving to let go of a file.
const inUseTimeout = 2 * time.Second

// retryInUse calls action again for a short time while it fails because one of the paths may be open in another
// program.
func retryInUse(action func() error, paths ...string) error {
	deadline := time.Now().Add(inUseTimeout)
	err := action()
	for pause := time.Millisecond; mayBeInUse(err) && time.Now().Before(deadline); pause += pause / 2 {
		time.Sleep(pause)
		err = action()
	}
	if !mayBeInUse(err) {
		return err
	}
	for _, path := range paths {
		if isInUse(path) {
			return remedy.With(&fs.PathError{Op: "access", Path: path, Err: ErrInUse},
				"Close that program, which may be a client, an editor or a running server, then try again")
		}
	}
	return err
}

// Move is like [os.Rename], but waits briefly for another program to close either file.
func Move(from, to string) error {
	return retryInUse(func() error { return os.Rename(from, to) }, to, from)
}

// Advise adds the usual remedy to the error of a failed write, unless the error already has a better one.
func Advise(err error) error {
	if errors.Is(err, ErrInUse) {
		return err
	}
	return remedy.With(err, "Check the folder's permissions and the free space, then try again")
}

// openFile is like [os.OpenFile] for an existing file, but waits briefly for another program to close it.
func openFile(path string, flag int) (file *os.File, err error) {
	err = retryInUse(func() error {
		file, err = os.OpenFile(path, flag, 0)
		return err
	}, path)
	return file, err
}
