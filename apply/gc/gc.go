// Package gc deletes the files in mcpm's home that nothing on this machine needs any more.
//
// It first lists everything that is needed, and deletes nothing if that fails. It then deletes one item at a time,
// so a run can safely be interrupted. It examines only folders whose content mcpm can recreate.
package gc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"mcpm/apply"
	"mcpm/plan/change"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/spec/remedy"
)

// gracePeriod is how long a new file is kept. "mcpm plan" and "mcpm verify" do not take the apply lock, so they may
// still be using the file.
const gracePeriod = 24 * time.Hour

// Report lists the items that were freed and kept. In a dry run, it lists the items that would be.
type Report struct {
	FormatVersion    int               `json:"format_version"`
	DryRun           bool              `json:"dry_run"`
	Freed            []FreedItem       `json:"freed"`
	FreedBytes       int64             `json:"freed_bytes"`
	Kept             []KeptTree        `json:"kept"`
	MissingCheckouts []MissingCheckout `json:"gone_checkouts"`
	// EngineImages names the Docker or Podman images of freed trees. They are not deleted, because other programs may
	// use them.
	EngineImages []string `json:"engine_images"`
	// SkippedSymlinks lists the folders that were skipped because their path contains a symlink.
	SkippedSymlinks []string `json:"links"`
	// Rescued lists the folders to which the files that servers had saved in freed trees were moved.
	Rescued []string `json:"rescued,omitempty"`
}

// Kind is a kind of item that can be freed.
type Kind string

// The kinds of item. A Tree is an installed server with its dependencies. An UnusedPackage is the package files in
// a removed server's writable copy. A Leftover is a temporary or partly deleted file. The values appear in the JSON
// output.
const (
	Tree            Kind = "tree"
	UnusedPackage   Kind = "copy"
	Archive         Kind = "archive"
	Capture         Kind = "capture"
	CachedResponse  Kind = "answer"
	Leftover        Kind = "leftover"
	RollbackJournal Kind = "rollback"
)

// FreedItem is a file or a folder that was freed.
type FreedItem struct {
	Kind Kind `json:"kind"`
	// Path is relative to mcpm's home, and uses slashes.
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

// MissingCheckout is a checkout that was moved or deleted. The files that its record needs are still kept.
type MissingCheckout struct {
	Root  string `json:"root"`
	Stack string `json:"stack"`
}

// collector is the state of one call to [Collect].
type collector struct {
	Report
	ctx context.Context
	ws  *workspace.Workspace
	// realHome is mcpm's home with symlinks resolved.
	realHome string
	neededItems
	failures []error
}

// Collect frees everything that no record, rollback, interrupted apply or running server needs. If some items
// cannot be deleted, it returns an error together with a report of the items that were.
func Collect(ctx context.Context, session *apply.Session, ws *workspace.Workspace, dryRun bool) (*Report, error) {
	realHome, err := disk.Resolve(string(ws.Home))
	if err != nil {
		return nil, err
	}
	checkouts, err := session.Retained()
	if err != nil {
		return nil, fmt.Errorf("nothing was freed, since it is unknown what a checkout needs: %w", err)
	}
	c := &collector{ctx: ctx, ws: ws, realHome: realHome, neededItems: newNeededItems(), Report: Report{
		FormatVersion: change.FormatVersion, DryRun: dryRun, Freed: []FreedItem{}, Kept: []KeptTree{},
		MissingCheckouts: []MissingCheckout{}, EngineImages: []string{}, SkippedSymlinks: []string{},
	}}
	for _, checkout := range checkouts {
		c.visitCheckout(checkout)
	}
	c.sweepStore()
	for _, dir := range []string{ws.Home.ToolsDir(), ws.Home.SkillsDir()} {
		c.sweep(dir, func(path string, _ fs.DirEntry) (Kind, bool) { return Capture, !c.files[path] })
	}
	c.sweepCache()
	return &c.Report, errors.Join(append(c.failures, ctx.Err())...)
}

// hasNoSymlink reports whether the path from mcpm's home to a folder is free of symlinks.
func (c *collector) hasNoSymlink(dir string) bool {
	resolved, err := disk.Resolve(dir)
	return err == nil && resolved == filepath.Join(c.realHome, filepath.FromSlash(c.relative(dir)))
}

// relative returns a path relative to mcpm's home, with slashes.
func (c *collector) relative(path string) string {
	relative, _ := disk.Within(string(c.ws.Home), path)
	return filepath.ToSlash(relative)
}

// list returns the entries of a folder, or nothing if the folder's path contains a symlink.
func (c *collector) list(dir string) []fs.DirEntry {
	if !disk.Exists(dir) {
		return nil
	}
	if !c.hasNoSymlink(dir) {
		c.SkippedSymlinks = append(c.SkippedSymlinks, c.relative(dir))
		return nil
	}
	entries, err := os.ReadDir(dir)
	c.recordFailure(dir, err)
	return entries
}

// sweep frees each entry of a folder that classify reports as unneeded.
func (c *collector) sweep(dir string, classify func(path string, entry fs.DirEntry) (kind Kind, unneeded bool)) {
	for _, entry := range c.list(dir) {
		path := filepath.Join(dir, entry.Name())
		if kind, unneeded := classify(path, entry); unneeded {
			c.recordFailure(path, c.free(kind, path, func() error { return disk.RemoveTree(path) }))
		}
	}
}

// free calls remove, unless this is a dry run, and adds the path and its size to the report.
func (c *collector) free(kind Kind, path string, remove func() error) error {
	if err := c.ctx.Err(); err != nil {
		return err
	}
	freed := FreedItem{Kind: kind, Path: c.relative(path), Bytes: sizeOf(path)}
	if !c.DryRun {
		if err := remove(); err != nil {
			return err
		}
	}
	c.Freed, c.FreedBytes = append(c.Freed, freed), c.FreedBytes+freed.Bytes
	return nil
}

func (c *collector) recordFailure(path string, err error) {
	if err != nil && c.ctx.Err() == nil {
		c.failures = append(c.failures, remedy.With(fmt.Errorf("cannot free %s: %w", path, err),
			"Check who owns it and its permissions, then try again"))
	}
}

// sizeOf returns the total size of the readable regular files under path.
func sizeOf(path string) (size int64) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

// isStale reports whether a file is older than gracePeriod.
func isStale(entry fs.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) > gracePeriod
}
