//go:build unix

package memory

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAFileThatIsCutShortIsAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	m := open(t, path)
	if err := os.Truncate(path, 0); err != nil {
		t.Fatal(err)
	}
	if err := Access(func() { m.Add(1<<16, Sighting{}) }); !errors.Is(err, ErrLost) {
		t.Errorf("got %v", err)
	}
}
