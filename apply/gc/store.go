package gc

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/apply/txn"
	"mcpm/providers/container"
	"mcpm/providers/disk"
	"mcpm/providers/store"
	"mcpm/spec/sorted"
)

// sweepStore frees the trees that nothing needs, and lists the container images that only those trees used.
func (c *collector) sweepStore() {
	trees := c.ws.Home.Store()
	var freedImages, keptImages []string
	for _, entry := range c.list(trees.Dir()) {
		key, path := entry.Name(), filepath.Join(trees.Dir(), entry.Name())
		switch {
		case strings.HasPrefix(key, store.RemovedPrefix):
			c.recordFailure(path, c.free(Leftover, path, func() error { return disk.RemoveTree(path) }))
		case entry.IsDir():
			image, _ := container.EngineImage(trees.Path(key)) // Only the tree of an oci: server has an image.
			if c.sweepTree(trees, key, path) {
				freedImages = append(freedImages, image)
			} else {
				keptImages = append(keptImages, image)
			}
		case !entry.Type().IsRegular():
			c.SkippedSymlinks = append(c.SkippedSymlinks, c.relative(path))
		}
	}
	for _, image := range sorted.Union(freedImages) {
		if image != "" && !slices.Contains(keptImages, image) {
			c.EngineImages = append(c.EngineImages, image)
		}
	}
}

// sweepTree frees an unneeded tree, and reports whether it did. For a needed tree it frees only the leftovers of
// earlier installs.
func (c *collector) sweepTree(trees *store.Store, key, path string) bool {
	kept, needed := c.trees[key]
	if !needed {
		kind := Tree
		if trees.Status(key) == store.Missing {
			kind = Leftover
		}
		inUse, err := trees.IsInUse(key)
		if err == nil && !inUse {
			err = c.free(kind, path, func() error { return c.removeTree(trees, key) })
		}
		if !inUse && !errors.Is(err, store.ErrInUse) {
			c.recordFailure(path, err)
			return err == nil
		}
		kept.Reason = Running
	}
	kept.Path = c.relative(path)
	c.Kept = append(c.Kept, kept)
	for _, leftover := range trees.Leftovers(key) {
		c.recordFailure(leftover, c.free(Leftover, leftover, func() error { return trees.RemoveLeftover(key, leftover) }))
	}
	return false
}

// removeTree moves out any files that a server saved in the tree, and then deletes the tree.
func (c *collector) removeTree(trees *store.Store, key string) error {
	rescueDir, err := c.ws.Home.Rescue(key)
	if err != nil {
		return err
	}
	if rescueDir != "" {
		c.Rescued = append(c.Rescued, c.relative(rescueDir))
	}
	return trees.Remove(key)
}

// shrinkCopies frees disk space in the writable copies of packages, for the servers that a checkout no longer has. It
// deletes the installed files, and keeps those that the servers saved there.
func (c *collector) shrinkCopies(checkout txn.Retained) {
	copies := checkout.Copies()
	for _, name := range sorted.Keys(copies) {
		path := string(copies[name])
		if checkout.Applied.Servers[name].Package != nil || !c.hasNoSymlink(path) || c.ctx.Err() != nil {
			continue
		}
		size, err := copies[name].Shrink(c.DryRun)
		c.recordFailure(path, err)
		if size > 0 {
			c.Freed = append(c.Freed, FreedItem{Kind: UnusedPackage, Path: c.relative(path), Bytes: size})
			c.FreedBytes += size
		}
	}
}
