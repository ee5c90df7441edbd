// Package pack carries the archives that a lock names to a machine with no network.
//
// A pack is a tar file. It holds a header with the format version, and then each archive as its registry served it,
// named by its hash. It holds no installed trees and no advisories, because the lock has no hash for those. A
// reader trusts nothing in a pack: the lock decides which archives are wanted, their hashes and their paths.
package pack

import (
	"context"
	"crypto"
	"encoding/hex"
	"fmt"
	"io"
	"os"

	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/source"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// The limits on a pack.
const (
	maxEntries    = 200_000
	maxSize       = 64 << 30
	maxHeaderSize = 64 << 10
)

const headerName = "mcpm-pack.json"

var headerFormat = disk.Format[disk.Versioned]{
	Name: "header of a pack", Version: 1, Remedy: `Make the pack again with "mcpm store pack"`,
}

// neededArchive is an archive, and a server that is installed from it with that server's pin.
type neededArchive struct {
	source.Archive
	server addr.Address
	pin    lock.Pin
}

// neededArchives lists the servers in the checkout's lock, and the archives that they need on the platforms. An
// archive appears once for each server that needs it.
func neededArchives(
	ctx context.Context, ws *workspace.Workspace, platforms []source.Platform,
) (servers []string, needs []neededArchive, err error) {
	pins, err := packablePins(ctx, ws)
	if err != nil {
		return nil, nil, err
	}
	servers = append([]string{}, sorted.Keys(pins)...)
	for _, name := range servers {
		archives, err := ws.Sources.Archives(pins[name], platforms...)
		if err != nil {
			return nil, nil, err
		}
		needs = append(needs, neededBy(addr.Server(name), pins[name].Pin, archives)...)
	}
	return servers, needs, nil
}

func neededBy(server addr.Address, pin lock.Pin, archives []source.Archive) []neededArchive {
	needs := make([]neededArchive, len(archives))
	for i, archive := range archives {
		needs[i] = neededArchive{Archive: archive, server: server, pin: pin}
	}
	return needs
}

// parts lists the archives that this archive refers to, such as an image's layers. This archive must be in the
// cache.
func (n neededArchive) parts() ([]neededArchive, error) {
	if n.Parts == nil {
		return nil, nil
	}
	archives, err := n.Parts()
	return neededBy(n.server, n.pin, archives), err
}

// entryName returns the archive's name in a pack.
func (n neededArchive) entryName() string {
	return map[crypto.Hash]string{crypto.SHA256: "sha256/", crypto.SHA512: "sha512/"}[n.Hash] + n.Sum
}

// copyAndVerify copies the data, and reports whether it has the archive's hash.
func (n neededArchive) copyAndVerify(to io.Writer, from io.Reader) (bool, error) {
	hash := n.Hash.New()
	_, err := io.Copy(io.MultiWriter(to, hash), from)
	return hex.EncodeToString(hash.Sum(nil)) == n.Sum, err
}

// copyCached copies the archive from the cache, and fails if it is missing or has the wrong hash.
func (n neededArchive) copyCached(to io.Writer) error {
	file, err := os.Open(n.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	matches, err := n.copyAndVerify(to, file)
	if err == nil && !matches {
		err = remedy.With(fmt.Errorf("%s was changed in the cache", n.Path), "Try again")
	}
	return err
}

// cancellableWriter is a writer that fails once its context is cancelled.
type cancellableWriter struct {
	ctx context.Context
	io.Writer
}

func (w cancellableWriter) Write(data []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.Writer.Write(data)
}

// writeAtomically calls write on a temporary file in dir, and renames that file to path if write succeeds.
func writeAtomically(dir, path string, mode os.FileMode, write func(*os.File) error) error {
	temporary, err := os.CreateTemp(dir, ".staged-")
	if err != nil {
		return err
	}
	defer func() { _, _ = temporary.Close(), os.Remove(temporary.Name()) }()
	if err := temporary.Chmod(mode); err != nil {
		return err
	}
	if err := write(temporary); err != nil {
		return err
	}
	if err := temporary.Close(); err != nil {
		return err
	}
	return disk.Move(temporary.Name(), path)
}
