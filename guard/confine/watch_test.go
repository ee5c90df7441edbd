//go:build unix

package confine

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestWatchDetectsCreatedAndReplacedPaths(t *testing.T) {
	for script, want := range map[string]string{
		"echo more >>config; echo more >>.netrc; touch plain; mkdir hooks/sub": "",
		"for _ in 1 2; do cp config next; mv next config; done":                "config",
		"rm -r hooks; mkdir hooks":                                             "hooks",
		"touch absent":                                                         "absent",
		"cp .netrc a; mv a .netrc":                                             ".netrc",
		"mkdir .stripe":                                                        ".stripe",
	} {
		dir, _ := filepath.EvalSymlinks(t.TempDir())
		run := func(script string) {
			command := exec.Command("sh", "-ec", script)
			command.Dir, command.Stderr = dir, os.Stderr
			if err := command.Run(); err != nil {
				t.Fatal(err)
			}
		}
		run("touch config .netrc; mkdir hooks")
		watch := NewWatch(Sandbox{
			Write: []string{dir}, Hidden: []string{DotFiles(dir)},
			Protected: []string{dir + "/config", dir + "/hooks", dir + "/absent"},
		})
		run(script)
		ctx, stop := context.WithTimeout(t.Context(), 3*watchInterval)
		if got := watch.Wait(ctx); want == "" && got != "" || want != "" && got != filepath.Join(dir, want) {
			t.Errorf("after %q it reports %q, want %q", script, got, want)
		}
		stop()
	}
}
