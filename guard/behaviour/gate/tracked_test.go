package gate

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"mcpm/guard/frame"
	"mcpm/spec/guarding"
)

func TestATrackedFolderIsNotBuildOutput(t *testing.T) {
	dir := t.TempDir()
	setUp := exec.Command("sh", "-ec", `git init -q; mkdir -p bin dist tmp packages/a/build
		touch bin/deploy dist/app.js tmp/.gitkeep packages/a/build/make.js yarn.lock; git add bin tmp packages yarn.lock`)
	setUp.Dir = dir
	if output, err := setUp.CombinedOutput(); err != nil {
		t.Fatalf("cannot set up the repository: %v\n%s", err, output)
	}
	for command, asks := range map[string]bool{
		"rm -rf bin":                          true,
		"rm -rf ./bin/*":                      true,
		"rm -rf dist /tmp/x bin/":             true,
		"rm -rf packages/*/build":             true,
		"cd packages/a && rm -rf build":       true,
		"rm -rf " + filepath.Join(dir, "bin"): true,
		"rm -rf dist tmp":                     false,
		"rm -rf node_modules yarn.lock":       false,
	} {
		arguments := append(frame.AppendString([]byte(`{"command":`), command), '}')
		matches := New(guarding.Settings{}).Call(Call{Tool: "shell", Arguments: arguments, Dir: dir}, time.Now())
		if (len(matches) > 0) != asks {
			t.Errorf("%s: got %v, want a match = %t", command, matches, asks)
		}
	}
}
