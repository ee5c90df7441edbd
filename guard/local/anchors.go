package local

import (
	"crypto/rand"

	"mcpm/guard/behaviour/anchor"
	"mcpm/providers/disk"
	"mcpm/providers/state"
)

// Anchors returns the file that holds the hashed first prompts of this machine's sessions.
func Anchors(home state.Home) state.Shared[anchor.Book] {
	return state.Shared[anchor.Book]{Path: home.GuardPath("anchors.json"), Format: disk.Format[anchor.Book]{
		Name: "file of anchors", Version: anchor.Version, Remedy: "Delete it",
	}}
}

// AnchorKey returns this machine's key for hashing the words of prompts, and creates it on first use. The key has
// its own file, so that the hashes can be shared without it.
func AnchorKey(home state.Home) (key anchor.Key, err error) {
	file := state.Shared[anchor.Key]{Path: home.GuardPath("anchor-key.json"), Format: disk.Format[anchor.Key]{
		Name: "key for anchors", Version: anchor.Version, Remedy: "Delete it",
	}}
	err = file.Update(func(stored *anchor.Key) bool {
		absent := len(stored.Secret) == 0
		if absent {
			*stored = anchor.Key{FormatVersion: anchor.Version, Secret: []byte(rand.Text())}
		}
		key = *stored
		return absent
	})
	return key, err
}
