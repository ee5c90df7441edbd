//go:build unix

package store

import (
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// nonBlockingFlag keeps the open of a named pipe from blocking.
const nonBlockingFlag = unix.O_NONBLOCK

func renameBetween(from *os.Root, name string, to *os.Root, target string) error {
	return withOpenDirs("rename", from, name, to, target, unix.Renameat)
}

func linkBetween(from *os.Root, name string, to *os.Root, target string) error {
	return withOpenDirs("link", from, name, to, target, func(fromDir int, name string, toDir int, target string) error {
		return unix.Linkat(fromDir, name, toDir, target, 0)
	})
}

// withOpenDirs calls a system call on two names while their folders are held open, so that neither folder can be
// swapped for a symlink.
func withOpenDirs(
	verb string, from *os.Root, name string, to *os.Root, target string, call func(int, string, int, string) error,
) error {
	fromDir, err := from.OpenFile(path.Dir(name), unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer fromDir.Close()
	toDir, err := to.OpenFile(path.Dir(target), unix.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer toDir.Close()
	if err := call(int(fromDir.Fd()), path.Base(name), int(toDir.Fd()), path.Base(target)); err != nil {
		return &os.LinkError{Op: verb, Old: path.Join(from.Name(), name), New: path.Join(to.Name(), target), Err: err}
	}
	return nil
}
