package lock

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// merge returns the result of git's three-way merge of a file.
func merge(t *testing.T, ours, base, theirs []byte, flags ...string) []byte {
	t.Helper()
	dir := t.TempDir()
	for name, data := range map[string][]byte{"ours": ours, "base": base, "theirs": theirs} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	git := exec.Command("git", append(append([]string{"merge-file", "--stdout"}, flags...), "ours", "base", "theirs")...)
	git.Dir, git.Env = dir, []string{"HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}
	merged, err := git.Output()
	if len(merged) == 0 { // The error alone means nothing, because the exit code counts the conflicts.
		t.Fatalf("git merge-file: %v", err)
	}
	return merged
}

func lockWithVersions(a, b string) Lock {
	return Lock{Pins: map[string]Pin{"a": pin("a", a), "b": pin("b", b), "c": pin("c", "1")}}
}

func TestChangesToDifferentServersMergeCleanly(t *testing.T) {
	merged := merge(t, lockWithVersions("2", "1").Bytes(), lockWithVersions("1", "1").Bytes(),
		lockWithVersions("1", "3").Bytes())
	if !bytes.Equal(merged, lockWithVersions("2", "3").Bytes()) {
		t.Errorf("got:\n%s", merged)
	}
	if sides := SplitConflict(merged); len(sides) != 1 || !bytes.Equal(sides[0], merged) {
		t.Errorf("SplitConflict = %q, want only the merged file", sides)
	}
}

func TestSplitConflictOnRealConflicts(t *testing.T) {
	with := func(lock Lock, name string) Lock {
		lock.Pins[name] = pin(name, "1")
		return lock
	}
	base, ours, theirs := lockWithVersions("1", "1"), with(lockWithVersions("2", "1"), "d"), with(lockWithVersions("3",
		"4"), "e")
	want := []Lock{with(lockWithVersions("2", "4"), "d"), theirs}
	for _, style := range []string{"--no-diff3", "--diff3", "--zdiff3", "--marker-size=12"} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			saved := func(lock Lock) []byte { return bytes.ReplaceAll(lock.Bytes(), []byte("\n"), []byte(lineEnd)) }
			merged := merge(t, saved(ours), saved(base), saved(theirs), style)

			_, err := Parse(merged)
			if !errors.Is(err, ErrMergeConflict) ||
				!regexp.MustCompile(`^stack.lock.hcl:7: .*"mcpm lock"`).MatchString(err.Error()) {
				t.Errorf("%s: got the error %v, want ErrMergeConflict at line 7", style, err)
			}
			sides := SplitConflict(merged)
			if len(sides) != 2 || !bytes.Equal(sides[0], saved(want[0])) || !bytes.Equal(sides[1], saved(want[1])) {
				t.Errorf("%s: got sides %s of\n%s", style, sides, merged)
			}
		}
	}
}

func TestSplitConflictDropsAConflictInTheAncestor(t *testing.T) {
	base := merge(t, []byte("1\n"), []byte("0\n"), []byte("2\n"), "--marker-size=9")
	sides := SplitConflict(merge(t, []byte("ours\n"), base, []byte("theirs\n"), "--diff3"))
	if len(sides) != 2 || string(sides[0]) != "ours\n" || string(sides[1]) != "theirs\n" {
		t.Errorf("SplitConflict = %q, want only ours and theirs", sides)
	}
}

func TestUnderlineIsNotAConflict(t *testing.T) {
	if sides := SplitConflict([]byte("Heading\n=======\n<<<<<<<x\n")); len(sides) != 1 {
		t.Errorf("SplitConflict = %q, want one side", sides)
	}
}
