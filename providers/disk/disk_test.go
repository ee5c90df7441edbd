package disk

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPatchAppliesOnlyToItsOriginalContent(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	content := func() Content {
		data := make([]byte, random.IntN(6))
		for i := range data {
			data[i] = "ab"[random.IntN(2)]
		}
		return Content{Exists: len(data) > 0 || random.IntN(2) == 0, Data: data}
	}
	for range 5000 {
		from, to, other := content(), content(), content()
		patch := NewPatch(from, to)
		if got, ok := patch.Apply(from); !ok || !got.Equal(to) {
			t.Fatalf("the patch from %v to %v gives %v", from, to, got)
		}
		if _, ok := patch.Apply(other); ok != other.Equal(from) {
			t.Fatalf("the patch for %v applies to %v", from, other)
		}
	}
}

func TestResolve(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.MkdirAll(filepath.Join(dir, "real", "deep"), 0o755))
	for link, target := range map[string]string{
		"folder": "real/deep", "real/deep/up": "../new.json", "chain": "folder/up", "loop": "loop",
	} {
		must(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	for path, want := range map[string]string{
		"folder/a/b": "real/deep/a/b", "folder/up": "real/new.json", "chain/below": "real/new.json/below",
	} {
		if got, err := Resolve(filepath.Join(dir, path)); err != nil || got != filepath.Join(dir, want) {
			t.Errorf("Resolve(%s) = %s, %v; want %s", path, got, err, want)
		}
	}
	if _, err := Resolve(filepath.Join(dir, "loop")); err == nil {
		t.Error("a loop was resolved")
	}
}

func TestRefreshSeesAWriteThatKeepsSizeAndTime(t *testing.T) {
	path, old := filepath.Join(t.TempDir(), "file"), time.Now().Add(-time.Hour)
	write := func(text string) {
		must(t, Write(path, []byte(text), Private))
		must(t, os.Chtimes(path, old, old))
	}
	write("one")
	snapshot, err := Read(path)
	must(t, err)
	write("two")
	snapshot, err = snapshot.Refresh()
	if err != nil || string(snapshot.Data) != "two" {
		t.Errorf("Refresh = %q, %v; want the second write", snapshot.Data, err)
	}
}

func TestReadRejectsAHugeFileWithoutReadingIt(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge")
	must(t, os.WriteFile(path, nil, 0o600))
	must(t, os.Truncate(path, MaxFileSize+1))
	if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "larger than 64 MiB") {
		t.Errorf("Read error = %v, want the size limit", err)
	}
}
