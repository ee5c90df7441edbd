package lock

import (
	"strings"
	"testing"
)

func TestUnchangedBlocksKeepTheirText(t *testing.T) {
	pin := Pin{Source: "npm:a", Version: "1.0.0", Digest: "sha512-a"}
	canonical := string(Lock{Pins: map[string]Pin{"a": pin, "b": pin}, Modules: map[string]Pin{"a": pin}}.Bytes())
	for name, edit := range map[string]*strings.Replacer{
		"canonical": strings.NewReplacer(),
		"CRLF":      strings.NewReplacer("\n", "\r\n"),
		"comments":  strings.NewReplacer(`server "a" {`, "# Why.\nserver  \"a\" { # Note.", `module "a"`, `module  "a"`),
	} {
		old := edit.Replace(canonical)
		next, err := Parse([]byte(old))
		if err != nil {
			t.Fatal(err)
		}
		next.Pins["b"] = Pin{Source: "npm:a", Version: "2.0.0", Digest: "sha512-a"}
		at := strings.LastIndex(old, "1.0.0")
		if got, want := string(next.BytesKeeping([]byte(old))), old[:at]+"2"+old[at+1:]; got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
