package client

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyEndedSessionsAreRemoved(t *testing.T) {
	running, err := Session()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	isKept := map[string]bool{
		running + ".v1": true, fmt.Sprintf(sessionFormat, scope(), os.Getpid(), 1) + ".v1": false,
		fmt.Sprintf(sessionFormat, scope()+1, 1, 1) + ".v1": true,
	}
	for name := range isKept {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	RemoveEnded(dir)
	for name, want := range isKept {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: %v, but want it kept: %t", name, err, want)
		}
	}
}
