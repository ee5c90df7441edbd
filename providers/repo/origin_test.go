package repo

import (
	"path/filepath"
	"testing"

	"mcpm/providers/disk"
)

func TestClonesOfOneRepositoryShareAnOrigin(t *testing.T) {
	originOf := func(address string) string {
		top := t.TempDir()
		config := "[remote \"fork\"]\n\turl = git@example.com:someone/shop\n" +
			"[remote \"origin\"]\r\n\turl = " + address + "\r\n"
		if err := disk.Write(filepath.Join(top, gitDir, "config"), []byte(config), disk.Private); err != nil {
			t.Fatal(err)
		}
		return Repo{Top: top, Git: true}.Origin()
	}
	want := originOf("https://example.com/acme/shop.git")
	for address, same := range map[string]bool{
		"git@example.com:acme/shop.git":              true,
		"ssh://git@example.com:22/acme/shop":         true,
		"https://user:secret@Example.com/acme/shop/": true,
		"https://example.com/someone/shop.git":       false,
		"https://example.com@example.org/acme/shop":  false,
	} {
		if got := originOf(address); got == "" || (got == want) != same {
			t.Errorf("%s: got %q, and the first clone has %q", address, got, want)
		}
	}
}
