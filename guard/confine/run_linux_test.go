package confine_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"mcpm/guard/confine"
	"mcpm/spec/stack"
)

var probed = sync.OnceValue(confine.Probe)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func need(t *testing.T, level confine.Level) {
	t.Helper()
	support := probed()
	if support.Level != level && (level == confine.Namespaces || support.Level == confine.None || support.ABI < 3) {
		t.Skipf("this machine lacks the level %s: %+v", level, support)
	}
}

func eachLevel(t *testing.T, test func(*testing.T, confine.Level)) {
	for _, level := range []confine.Level{confine.Namespaces, confine.Landlock} {
		t.Run(string(level), func(t *testing.T) {
			need(t, level)
			test(t, level)
		})
	}
}

func eachSandbox(t *testing.T, test func(*testing.T, confine.Sandbox)) {
	eachLevel(t, func(t *testing.T, level confine.Level) {
		for _, tier := range []stack.Tier{stack.Strict, stack.Project, stack.Standard} {
			t.Run(string(tier), func(t *testing.T) { test(t, confine.Sandbox{Level: level, Tier: tier, Home: t.TempDir()}) })
		}
	})
}

// enterTempTree creates files, and symlinks written as "LINK>TARGET", in a new working folder.
func enterTempTree(t *testing.T, entries string) (absolute func(names string) []string) {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	t.Chdir(root)
	for entry := range strings.FieldsSeq(entries) {
		path, target, isLink := strings.Cut(entry, ">")
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if isLink {
			err = errors.Join(err, os.Symlink(target, path))
		} else {
			err = errors.Join(err, os.WriteFile(path, []byte("fake"), 0o644))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return func(names string) (paths []string) {
		for name := range strings.FieldsSeq(names) {
			paths = append(paths, filepath.Join(root, name))
		}
		return paths
	}
}

func output(t *testing.T, sandbox confine.Sandbox, command confine.Command) string {
	t.Helper()
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))
	defer log.Close()
	command.Dir, command.Stdout, command.Stderr = must(os.Getwd()), log, log
	status, err := confine.Run(t.Context(), sandbox, command)
	text := string(must(os.ReadFile(log.Name())))
	if status != 0 || err != nil {
		t.Fatalf("Run() = %d, %v; want 0, nil; output:\n%s", status, err, text)
	}
	return text
}

// expect runs each attempt in a sandbox, and checks that it succeeds or fails as given.
func expect(t *testing.T, sandbox confine.Sandbox, succeeds map[string]bool) {
	t.Helper()
	args := []string{"attempt"}
	for attempt := range succeeds {
		args = append(args, attempt)
	}
	slices.Sort(args[1:])
	results := strings.Split(output(t, sandbox, confine.Command{Path: must(os.Executable()), Args: args}), "\n")
	for i, attempt := range args[1:] {
		if (results[i] == "<nil>") != succeeds[attempt] {
			t.Errorf("%s: got %s, want success: %t", attempt, results[i], succeeds[attempt])
		}
	}
}

func TestFiles(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox confine.Sandbox) {
		at := enterTempTree(t,
			"plain/a r/a r/key r/keys/a w/a w/leak>../vault/key w/own>../vault vault/key vault/own/a vault/open/a "+
				"dot>store/dot store/dot")
		sandbox.Read, sandbox.Write, sandbox.ProgramFiles = at("r vault/open"), at("w"), at("vault/own absent w/own")
		sandbox.Hidden = at("vault r/key r/keys dot absent/too")
		expect(t, sandbox, map[string]bool{
			"read r/a": true, "read vault/own/a": true, "read vault/open/a": true,
			"read plain/a":   sandbox.Tier == stack.Standard,
			"read vault/key": false, "read w/leak": false, "read r/key": false, "read r/keys/a": false,
			"read store/dot":   false,
			"read /etc/shadow": false, "read /etc/passwd": true,
			"write w/new": true, "write $HOME/a": true, "write $TMPDIR/a": true, "write /dev/null": true,
			"write r/a": false, "write new": false, "write vault/own/a": false, "write vault/new": false,
			"write plain/a": false,
			"truncate r/a":  false, "link r/a w/b": false, "setuid w/a": os.Geteuid() != 0,
		})
		must(os.Stat(filepath.Join(sandbox.Home, "a")))
	})
}

func TestProtectedAndHiddenInAWriteGrant(t *testing.T) {
	// The other tests' grants are in /tmp, which the sandbox treats specially.
	t.Setenv("TMPDIR", "/var/tmp")
	eachSandbox(t, func(t *testing.T, sandbox confine.Sandbox) {
		at := enterTempTree(t, "stack .git/hooks/a .git/index tree/.git config>real/config real/config deep/er/key "+
			"plain/a plain/b to-stack>stack to-absent>absent/file to-hooks>.git/hooks")
		sandbox.Write, sandbox.Hidden = at("."), at("deep/er/key")
		sandbox.Protected = at("stack .git/hooks tree/.git/hooks config absent/file unborn way/file")
		expect(t, sandbox, map[string]bool{
			"write .git/index": true, "write real/other": true, "write new": true, "read stack": true,
			"rename plain/b top": true,
			"write stack":        false, "remove stack": false, "link stack other": false, "truncate stack": false,
			"chmod stack":    false,
			"write to-stack": false, "chmod to-stack": false, "write to-hooks/b": false, "write plain/../stack": false,
			"reopen stack": false, "fchmod stack": false, "acl stack": false, "rename plain/a stack": false,
			"write STACK": false, "write stack.lock": false, "write .stack.mcpm-1": false, "write stack.txt": true,
			"write .git/hooks/b": false, "rename .git moved": false, "chmod .git": false,
			"write tree/.git": false, "write config": false, "remove config": false, "rename real moved": false,
			"write unborn": false, "mkdir unborn": false, "symlink plain/a unborn": false, "link plain/a unborn": false,
			"rename plain absent": false, "symlink plain absent": false, "write to-absent": false,
			"mkdir way": true, "write way/file": false, "write way/other": true,
			"read deep/er/key": false, "rename deep moved": false, "link deep/er/key stolen": false,
			"remove deep/er/key": false,
		})
		if _, err := os.Lstat("absent"); err == nil {
			t.Error("the sandbox created a file at a protected path that did not exist")
		}
	})
}

func TestSecretsThatChangeAfterTheStartStayHidden(t *testing.T) {
	t.Setenv("TMPDIR", "/var/tmp")
	eachLevel(t, func(t *testing.T, level confine.Level) {
		if probed().ABI < 2 {
			t.Skip("this takes Landlock")
		}
		at := enterTempTree(t, "replaced next")
		stdin, resume, _ := os.Pipe()
		results, stdout, _ := os.Pipe()
		go func() {
			defer stdout.Close()
			_, err := confine.Run(t.Context(),
				confine.Sandbox{Level: level, Tier: stack.Standard, Hidden: at("replaced made")}, confine.Command{
					Path: must(os.Executable()), Args: []string{"attempt", "read next", "pause", "read made", "read replaced"},
					Dir: at(".")[0], Stdin: stdin, Stdout: stdout,
				})
			if err != nil {
				t.Error(err)
			}
		}()
		lines := bufio.NewReader(results)
		first, _ := lines.ReadString('\n')
		if err := errors.Join(os.WriteFile("made", nil, 0o644), os.WriteFile("new", nil, 0o644),
			os.Rename("new", "replaced"), outcome(fmt.Fprintln(resume))); err != nil {
			t.Fatal(err)
		}
		got := first + string(must(io.ReadAll(lines)))
		if got != "<nil>\n<nil>\nopen made: permission denied\nopen replaced: permission denied\n" {
			t.Errorf("output = %q, want both secrets to be denied", got)
		}
	})
}

func TestSocketsAndProcesses(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox confine.Sandbox) {
		sandbox.Write = enterTempTree(t, "")(".")
		abstract := fmt.Sprint("@mcpm-test-", os.Getpid())
		for _, address := range []string{"socket", abstract} {
			listener := must(net.Listen("unix", address))
			t.Cleanup(func() { _ = listener.Close() })
		}
		leaked := must(unix.FcntlInt(2, unix.F_DUPFD, 100))
		defer os.NewFile(uintptr(leaked), "leaked").Close()
		udp := must(net.ListenPacket("udp", "127.0.0.1:0"))
		defer func() { _ = udp.Close() }()
		namespaces := sandbox.Level == confine.Namespaces
		expect(t, sandbox, map[string]bool{
			"dial unix socket": false, "dial unix " + abstract: false, "datagram": false, "keyring": false,
			"capability":                                      false,
			fmt.Sprint("socket ", unix.SOCK_RAW):              false,
			"dial udp " + udp.LocalAddr().String():            namespaces,
			fmt.Sprint("inherit ", leaked):                    false,
			fmt.Sprint("signal ", os.Getpid()):                false,
			fmt.Sprintf("read /proc/%d/environ", os.Getpid()): false,
			fmt.Sprintf("read /proc/%d/cmdline", os.Getpid()): !namespaces,
			"helper environ":                                  false, "helper maps": false, "mutiny": false, "child": true,
		})
	})
}

func TestImage(t *testing.T) {
	need(t, confine.Namespaces)
	at := enterTempTree(t,
		"image/usr/bin/tool image/bin>usr/bin image/etc/motd image/etc/hosts>/escaped image/tmp>/usr image/proc>.. "+
			"grant/a outside")
	if err := os.WriteFile("image/usr/bin/probe", must(os.ReadFile(must(os.Executable()))), 0o755); err != nil {
		t.Fatal(err)
	}
	if libraries, _ := os.ReadFile("/proc/self/maps"); strings.Contains(string(libraries), ".so") {
		t.Skip("the test binary is not static")
	}
	before := must(filepath.Glob("image/[eu]*/*"))
	sandbox := confine.Sandbox{Level: confine.Namespaces, Image: at("image")[0], Write: at("grant")}
	got := output(t, sandbox, confine.Command{Path: "probe", Env: []string{"PATH=/nowhere:/bin"}, Args: []string{
		"attempt", "read /etc/motd", "read /etc/hosts", "write grant/a", "write /tmp/a", "write /bin/tool", "write /new",
		"read outside", "read /bin/sh",
	}})
	want := strings.Repeat("<nil>\n", 4) + "open /bin/tool: read-only file system\nopen /new: read-only file system\n" +
		"open outside: no such file or directory\nopen /bin/sh: no such file or directory\n"
	if got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	if after := must(filepath.Glob("image/[eu]*/*")); !slices.Equal(before, after) {
		t.Errorf("the image's files changed to %v", after)
	}
}

func TestRuntimesStartChildren(t *testing.T) {
	for path, args := range map[string][]string{
		"/usr/bin/node": {"-e", `process.memoryUsage(); process.stdout.write(child_process.execSync("echo works"))`},
		"/usr/bin/python3": {
			"-c", `import asyncio, subprocess; asyncio.run(asyncio.sleep(0)); subprocess.run(["/bin/echo", "works"])`,
		},
	} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			if _, err := os.Stat(path); err != nil {
				t.Skip(err)
			}
			eachSandbox(t, func(t *testing.T, sandbox confine.Sandbox) {
				if got := output(t, sandbox, confine.Command{Path: path, Args: args}); got != "works\n" {
					t.Errorf("output = %q, want \"works\"", got)
				}
			})
		})
	}
}

func TestErrorsNameThePathButNoSecret(t *testing.T) {
	eachLevel(t, func(t *testing.T, level confine.Level) {
		at := enterTempTree(t, "file link>file")
		for _, grant := range []string{"absent", "link", "file"} {
			command := confine.Command{Path: at("file")[0], Args: []string{"hush"}, Env: []string{"KEY=hush"}}
			_, err := confine.Run(t.Context(), confine.Sandbox{Level: level, Read: at(grant)}, command)
			text := fmt.Sprint(err)
			if !strings.Contains(text, at(grant)[0]) || !strings.Contains(text, "\n") || strings.Contains(text, "hush") {
				t.Errorf("grant %s: error = %q, want the path and advice, but no secret", grant, text)
			}
		}
	})
}

func TestCancellingKillsTheSandbox(t *testing.T) {
	eachLevel(t, func(t *testing.T, level confine.Level) {
		ctx, cancel := context.WithCancel(t.Context())
		out, stdout, _ := os.Pipe()
		go func() {
			defer cancel()
			_, _ = out.Read(make([]byte, 64))
		}()
		status, err := confine.Run(ctx, confine.Sandbox{Level: level}, confine.Command{
			Path: must(os.Executable()), Args: []string{"linger", "parent"}, Stdout: stdout,
		})
		stdout.Close()
		if rest := must(io.ReadAll(out)); status != 137 || err != nil || len(rest) > 0 {
			t.Errorf("after cancelling: Run() = %d, %v with output %q; want 137, nil and no output", status, err, rest)
		}
	})
}

func TestNothingOutlivesTheClient(t *testing.T) {
	const hangUp syscall.Signal = 0
	for signal, want := range map[syscall.Signal]int{
		syscall.SIGUSR1: 42, syscall.SIGTERM: 137, syscall.SIGKILL: -1, hangUp: 137,
	} {
		for _, level := range []confine.Level{confine.Namespaces, confine.Landlock} {
			t.Run(fmt.Sprint(level, " ", signal), func(t *testing.T) {
				need(t, level)
				t.Parallel()
				launcher := exec.Command(must(os.Executable()), "launch", string(level))
				stdin, stdout := must(launcher.StdinPipe()), bufio.NewReader(must(launcher.StdoutPipe()))
				if err := errors.Join(launcher.Start(), outcome(stdout.ReadString('\n')),
					launcher.Process.Signal(signal)); err != nil {
					t.Fatal(err)
				}
				if signal == hangUp {
					stdin.Close()
				}
				// The output ends only when the last process does.
				rest := must(io.ReadAll(stdout))
				if err := launcher.Wait(); launcher.ProcessState.ExitCode() != want || len(rest) > 0 {
					t.Errorf("ended with %v and %q, want status %d", err, rest, want)
				}
			})
		}
	}
}
