package store

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
)

// RemovedPrefix starts the name that a slot has while it is being deleted. The name remains if that is interrupted.
const RemovedPrefix = ".removed-"

// Dir returns the store's folder, which has a subfolder for each key.
func (s *Store) Dir() string { return s.dir }

// Remove deletes a tree, or fails with [ErrHeld]. It renames the tree first, so a crash never leaves it
// half-installed.
func (s *Store) Remove(key string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	slot, removed := s.slot(key), filepath.Join(s.dir, RemovedPrefix+rand.Text())
	if err := slot.unlessHeld(func() error { return disk.Rename(string(slot), removed) }); err != nil {
		return err
	}
	return disk.RemoveTree(removed)
}

// Leftovers lists the temporary folders that an install left next to a tree: its staging folder and its scripts'
// home.
func (s *Store) Leftovers(key string) []string {
	slot := s.slot(key)
	found, _ := os.ReadDir(string(slot)) // If the slot cannot be listed, nothing in it can be deleted either.
	var paths []string
	for _, dirEntry := range found {
		path := slot.file(dirEntry.Name())
		if path == slot.staging() || strings.HasPrefix(dirEntry.Name(), ScriptHomePrefix) {
			paths = append(paths, path)
		}
	}
	return paths
}

// ScriptHomePrefix starts the name of the home folder for install scripts, which is next to the staging folder.
const ScriptHomePrefix = "home-"

// RemoveLeftover deletes one of a tree's [Store.Leftovers], once no install is using it.
func (s *Store) RemoveLeftover(key, leftover string) error {
	unlock, err := s.slot(key).lock()
	if err != nil {
		return err
	}
	defer unlock()
	return disk.RemoveTree(leftover)
}

// Discard makes a tree count as not installed, so that the next [Store.Install] replaces it.
func (s *Store) Discard(key string) error {
	slot := s.slot(key)
	unlock, err := slot.lock()
	if err != nil {
		return err
	}
	defer unlock()
	return slot.uninstall()
}
