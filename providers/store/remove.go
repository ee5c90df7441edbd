package store

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
)

// RemovedPrefix starts the name that a tree's folder has while it is being deleted. If the deletion is interrupted,
// the folder keeps that name.
const RemovedPrefix = ".removed-"

// Dir returns the store's folder, which has a subfolder for each key.
func (s *Store) Dir() string { return s.dir }

// Remove deletes a tree, or fails with [ErrInUse]. It renames the tree first, so a crash never leaves it partly
// deleted.
func (s *Store) Remove(key string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	folder, removed := s.dirOf(key), filepath.Join(s.dir, RemovedPrefix+rand.Text())
	if err := folder.unlessInUse(func() error { return disk.Rename(string(folder), removed) }); err != nil {
		return err
	}
	return disk.RemoveTree(removed)
}

// Leftovers lists the temporary folders that an install left next to a tree: its staging folder and the home folder
// of its install scripts.
func (s *Store) Leftovers(key string) []string {
	folder := s.dirOf(key)
	children, _ := os.ReadDir(string(folder)) // If the folder cannot be listed, nothing in it can be deleted either.
	var paths []string
	for _, dirEntry := range children {
		path := folder.file(dirEntry.Name())
		if path == folder.staging() || strings.HasPrefix(dirEntry.Name(), ScriptHomePrefix) {
			paths = append(paths, path)
		}
	}
	return paths
}

// ScriptHomePrefix starts the name of the home folder for install scripts, which is next to the staging folder.
const ScriptHomePrefix = "home-"

// RemoveLeftover deletes one of a tree's [Store.Leftovers], once no install is using it.
func (s *Store) RemoveLeftover(key, leftover string) error {
	unlock, err := s.dirOf(key).lock()
	if err != nil {
		return err
	}
	defer unlock()
	return disk.RemoveTree(leftover)
}

// MarkUninstalled makes a tree count as not installed, so that the next [Store.Install] replaces it.
func (s *Store) MarkUninstalled(key string) error {
	folder := s.dirOf(key)
	unlock, err := folder.lock()
	if err != nil {
		return err
	}
	defer unlock()
	return folder.uninstall()
}
