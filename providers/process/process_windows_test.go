package process

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

// batchFile returns a batch file that passes its arguments on to a Node script, as the files that npm installs do.
func batchFile(t *testing.T, script string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "Zoë Smith (x86)")
	path := filepath.Join(dir, "tool.cmd")
	err := errors.Join(os.Mkdir(dir, 0o755), os.WriteFile(filepath.Join(dir, "tool.js"), []byte(script), 0o644),
		os.WriteFile(path, []byte("@node \"%~dp0tool.js\" %*\r\n"), 0o755))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestABatchFileGetsItsArgumentsAsTheyAre(t *testing.T) {
	path := batchFile(t, "console.log(JSON.stringify(process.argv.slice(2)))")
	args := []string{
		"-y", "", "two words", "a&echo b", "postgres://db/app?a=1&b=%20", "%PATH%", "100%", "a|b>c<d^e", "!PATH!", "(é)",
		`C:\My Files\`, `C:\dir\`, `{"a": "b&c"}`, `a\"&echo b`, "a=b,c;d",
	}
	for _, program := range []string{path, strings.TrimSuffix(path, ".cmd")} {
		output, err := Output(exec.Command(program, args...))
		var got []string
		if err := errors.Join(err, json.Unmarshal(output, &got)); err != nil || !slices.Equal(got, args) {
			t.Errorf("%s got %s (%v), want %q", program, output, err, args)
		}
	}
	if err := Run(exec.Command(path, "a\necho b")); !errors.Is(err, errLineBreak) {
		t.Errorf("with a line break: got %v", err)
	}
}

// printsItsID waits for two minutes, so that a failed test leaves nothing behind for long.
const printsItsID = "console.log(process.pid); setTimeout(() => {}, 120000)"

// openPrinted returns a handle of the process whose id is the first line of output.
func openPrinted(t *testing.T, output io.Reader) windows.Handle {
	t.Helper()
	line, readErr := bufio.NewReader(output).ReadString('\n')
	pid, parseErr := strconv.Atoi(strings.TrimSpace(line))
	handle, openErr := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err := errors.Join(readErr, parseErr, openErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = windows.TerminateProcess(handle, 1), windows.CloseHandle(handle) })
	return handle
}

func TestWhatHappensToAProgramsChild(t *testing.T) {
	for _, ending := range []string{"cancel", "close", "release"} {
		t.Run(ending, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			command := exec.CommandContext(ctx, batchFile(t, printsItsID))
			output, pipeErr := command.StdoutPipe()
			tree, err := Start(command)
			if err := errors.Join(pipeErr, err); err != nil {
				t.Fatal(err)
			}
			child := openPrinted(t, output)
			want, milliseconds := uint32(windows.WAIT_OBJECT_0), uint32(60_000)
			switch ending {
			case "cancel":
				cancel()
				defer tree.Release()
			case "close":
				tree.Close()
			case "release":
				_ = command.Process.Kill()
				tree.Release()
				want, milliseconds = uint32(windows.WAIT_TIMEOUT), 200
			}
			_ = command.Wait()
			if got, err := windows.WaitForSingleObject(child, milliseconds); got != want {
				t.Errorf("waiting for the child gave %d (%v), want %d", got, err, want)
			}
		})
	}
}
