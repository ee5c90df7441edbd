package disk

import (
	"os"
	"testing"
	"time"
)

func TestAFolderKeepsItsIDWhenItIsWrittenTo(t *testing.T) {
	folder := t.TempDir()
	idAfterWrite := func(delay time.Duration) FolderID {
		written := time.Now().Add(delay)
		if err := os.Chtimes(folder, written, written); err != nil {
			t.Fatal(err)
		}
		return FolderIDOf(folder)
	}
	if before, after := idAfterWrite(time.Hour), idAfterWrite(2*time.Hour); after != before {
		t.Errorf("the ID changed from %v to %v", before, after)
	}
}
