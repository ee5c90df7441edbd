package configfile

import (
	"slices"
	"testing"
)

func FuzzHookCommandLine(f *testing.F) {
	f.Add("/a b/")
	f.Fuzz(func(t *testing.T, folder string) {
		argv := []string{folder + "mcpm", "hook", "codex"}
		if _, err := new(HookDialect).Entry(ShellHook, argv, false); err != nil {
			return
		}
		if words, _ := splitLine(commandLine(argv)); !slices.Equal(words, argv) {
			t.Fatalf("%q came back as %q", argv, words)
		}
	})
}
