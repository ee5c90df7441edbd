package edit

import (
	"bytes"
	"testing"
)

func FuzzFormat(f *testing.F) {
	f.Add("a   \"b\" {\nc=[1,\n2] # d\n e = <<-X\n  ${f}\n  X\n}")
	f.Add(asSavedOnWindows("a {}\n/* end */"))
	f.Add("\ufeff\ufeff")
	f.Fuzz(func(t *testing.T, text string) {
		once, err := Format(file(text))
		if err != nil {
			return
		}
		twice, err := Format(file(string(once)))
		wantText(t, twice, err, string(once))
		withoutSpace := func(data []byte) []byte { return bytes.Join(bytes.Fields(data), nil) }
		if !bytes.Equal(withoutSpace(once), withoutSpace([]byte(text))) {
			t.Fatalf("more than space changed from %q to %q", text, once)
		}
	})
}
