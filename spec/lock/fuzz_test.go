package lock

import (
	"strings"
	"testing"
)

func FuzzSplitConflict(f *testing.F) {
	f.Add("a", "b", "c")
	f.Fuzz(func(t *testing.T, common, ours, theirs string) {
		common, ours, theirs = common+"\n", ours+"\n", theirs+"\n"
		SplitConflict([]byte(common + ours + theirs))
		for line := range strings.Lines(common + ours + theirs) {
			if strings.ContainsAny(line[:1], "<=>|") {
				return
			}
		}
		sides := SplitConflict([]byte(common + "<<<<<<< a\n" + ours + "||||||| base\nold\n=======\n" + theirs +
			">>>>>>> b\n" +
			common))
		if len(sides) != 2 || string(sides[0]) != common+ours+common || string(sides[1]) != common+theirs+common {
			t.Fatalf("SplitConflict = %q, want %q and %q inside %q", sides, ours, theirs, common)
		}
	})
}
