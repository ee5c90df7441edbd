//go:build real

package real

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"mcpm/testscripts/scratch"
)

// withLargeFile returns a machine with a 5 MB ~/.claude.json, and a stack that puts 50 servers into it.
func withLargeFile(t testing.TB) *scratch.Machine {
	var file, stack strings.Builder
	file.WriteString("{\n  \"projects\": {\n")
	for i := 0; file.Len() < 5<<20; i++ {
		fmt.Fprintf(&file,
			"    \"/home/dev/project-%d\": {\n      \"allowedTools\": [],\n      \"history\": [{\"display\": %q}]\n    },\n",
			i, strings.Repeat("words ", 40))
	}
	file.WriteString("    \"/home/dev/last\": {}\n  }\n}")
	stack.WriteString("stack \"demo\" {}\nclient \"claude-code\" { scope = \"user\" }\n")
	for i := range 50 {
		fmt.Fprintf(&stack, "server \"s%d\" { command = [\"sh\"] }\n", i)
	}
	m := scratch.New(t, bin)
	m.Write(".claude.json", file.String())
	m.Write("project/stack.hcl", stack.String())
	// mcpm reads a file again if it was written within the last clock tick, so the test backdates the file.
	if err := os.Chtimes(filepath.Join(m.Home, ".claude.json"), time.Time{}, time.Now().Add(-time.Minute)); err != nil {
		t.Fatal(err)
	}
	return m
}

func TestRealLargeFileIsReadAndWrittenOnce(t *testing.T) {
	m := withLargeFile(t)
	output, status := m.Run(shell(m,
		`strace -f -o ../trace -e trace=openat,renameat,renameat2 mcpm apply --auto-approve`))
	if status != 0 {
		t.Fatal(output)
	}
	trace := m.Read("trace")
	for _, call := range []string{
		`openat\(.*/\.claude\.json"`, `openat\(.*/\.\.claude\.json\.mcpm-`, `renameat2?\(.*/\.claude\.json"`,
	} {
		if calls := regexp.MustCompile(call).FindAllString(trace, -1); len(calls) != 1 {
			t.Errorf("%d calls match %s, want 1: %q", len(calls), call, calls)
		}
	}
}
