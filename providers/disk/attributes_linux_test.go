package disk

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestWriteKeepsTheAccessList(t *testing.T) {
	// This ACL lets the owner read and write and user 1234 read, and nobody else. The file's mode then shows as 640.
	list := []byte{
		2, 0, 0, 0,
		0x01, 0, 6, 0, 0xff, 0xff, 0xff, 0xff,
		0x02, 0, 4, 0, 0xd2, 0x04, 0, 0,
		0x04, 0, 0, 0, 0xff, 0xff, 0xff, 0xff,
		0x10, 0, 4, 0, 0xff, 0xff, 0xff, 0xff,
		0x20, 0, 0, 0, 0xff, 0xff, 0xff, 0xff,
	}
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setxattr(path, aclAttribute, list, 0); err != nil {
		t.Skipf("this file system has no access lists: %v", err)
	}
	if err := Write(path, []byte("new"), Private); err != nil {
		t.Fatal(err)
	}
	got := make([]byte, 256)
	size, err := unix.Getxattr(path, aclAttribute, got)
	if err != nil || !bytes.Equal(got[:size], list) {
		t.Errorf("the access list is lost or changed: %v", err)
	}
}
