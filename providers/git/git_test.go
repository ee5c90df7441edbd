package git

import (
	"strings"
	"testing"

	"mcpm/spec/stack"
)

func TestCheckPackage(t *testing.T) {
	for address, valid := range map[string]bool{
		"https://github.com/acme/skills.git": true, "ssh://git@example.com:2222/a/b": true, "git@example.com:a/b": true,
		"http://127.0.0.1:8080/a": true, "http://example.com/a": false, "https://me:pw@example.com/a": false,
		"https://example.com/a?b": false, "https://example.com/a/../b": false, "ssh://-oProxyCommand=x/a": false,
		"git@example.com:-x": false, "ext::sh": false, "file:///a": false, "/a": false, "--upload-pack=x": false,
	} {
		if err := CheckPackage(stack.Package{Source: stack.Source{Name: address}}); (err == nil) != valid {
			t.Errorf("%s: got %v", address, err)
		}
	}
}

func TestFits(t *testing.T) {
	from, commit := stack.Source{Kind: stack.GitKind, Name: "https://example.com/a"}, strings.Repeat("ab", 20)
	for _, c := range []struct {
		version, ref string
		fits         bool
	}{
		{"", "HEAD", true}, {"", "main", false}, {"main", "main", true}, {"v1.2.0", "v1.2.0", true}, {"^1", "v1.2.0", true},
		{"^2", "v1.2.0", false}, {"v1", "v1", true}, {"v1", "v1.2.0", false}, {commit, "", true}, {commit, "main", false},
	} {
		if got := Fits(stack.Package{Source: from, Version: c.version}, pinOf(from, c.ref, commit)); got != c.fits {
			t.Errorf("the version %q and a pin of %q: got %t", c.version, c.ref, got)
		}
	}
}

func TestOnlySettingsThatNameAHostCarryCredentials(t *testing.T) {
	for setting, safe := range map[string]bool{
		"credential.https://example.com.helper\n!gh auth git-credential": true, "credential.helper\nosxkeychain": true,
		"http.https://example.com/.extraheader\nx": true, "url.git@example.com:.insteadof\nhttps://example.com/": true,
		"http.proxy\nx": true, "credential.helper\n!echo": false, "http.extraheader\nx": false, "http.sslcert\nx": false,
		"http.cookiefile\nx": false, "core.askpass\nx": false, "filter.lfs.smudge\nx": false, "include.path\nx": false,
	} {
		if isSafe(setting) != safe {
			t.Errorf("%q: want %t", setting, safe)
		}
	}
}
