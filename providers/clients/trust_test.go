package clients

import (
	"path/filepath"
	"strings"
	"testing"

	"mcpm/spec/diag"
)

func TestTrustedFolders(t *testing.T) {
	for text, folders := range map[string]func([]byte) []string{
		`{"projects": {"/a": {"hasTrustDialogAccepted": true}, "/b": {"hasTrustDialogAccepted": false}, ` +
			`"/c": 1}}`: claudeTrustedFolders,
		"[projects.'/a']\ntrust_level = 'trusted'\n[projects.'/b']\ntrust_level = 'untrusted'\n": codexTrustedFolders,
		`{"/a": "TRUST_FOLDER", "/b": "DO_NOT_TRUST"}`:                                           geminiTrustedFolders,
		`{"/a/b": "TRUST_PARENT"}`:                                                               geminiTrustedFolders,
		"// A comment.\n" + `{"trustedFolders": ["/a"]}`:                                         copilotTrustedFolders,
	} {
		for _, saved := range []string{text, diag.BOM + text} {
			if got := folders([]byte(saved)); len(got) != 1 || filepath.ToSlash(got[0]) != "/a" {
				t.Errorf("%q trusts %q, want only /a", saved, got)
			}
		}
		if got := folders([]byte(`{"a":` + strings.Repeat("[", 1e7))); got != nil {
			t.Errorf("a file that is nested too deeply trusts %q", got)
		}
	}
}
