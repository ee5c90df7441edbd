package local

import (
	"crypto/rand"

	"mcpm/guard/behaviour/prompts"
	"mcpm/providers/disk"
	"mcpm/providers/state"
)

// PromptHistory returns the file that holds the hashed first prompts of this machine's sessions, which are called
// anchors.
func PromptHistory(home state.Home) state.Shared[prompts.History] {
	return state.Shared[prompts.History]{Path: home.GuardPath("anchors.json"), Format: disk.Format[prompts.History]{
		Name: "file of anchors", Version: prompts.Version, Remedy: "Delete it",
	}}
}

// PromptKey returns this machine's key for hashing the words of prompts, and creates it on first use. The key has
// its own file, so that the hashes can be shared without it.
func PromptKey(home state.Home) (key prompts.Key, err error) {
	file := state.Shared[prompts.Key]{Path: home.GuardPath("anchor-key.json"), Format: disk.Format[prompts.Key]{
		Name: "key for anchors", Version: prompts.Version, Remedy: "Delete it",
	}}
	err = file.Update(func(stored *prompts.Key) bool {
		isNew := len(stored.Secret) == 0
		if isNew {
			*stored = prompts.Key{FormatVersion: prompts.Version, Secret: []byte(rand.Text())}
		}
		key = *stored
		return isNew
	})
	return key, err
}
