package testscripts

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

var verbs = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"status":   positive(status),
	"call":     call,
	"talk":     positive(talk),
	"replace":  positive(replace),
	"expand":   positive(expand),
	"mode":     positive(mode),
	"nowhere":  positive(nowhere),
	"registry": positive(startRegistry),
	"publish":  positive(publish),
	"npm":      positive(changeNPM),
	"requests": positive(requests),
	"wheel":    positive(wheel),
	"pypi":     positive(changePyPI),
	"image":    positive(image),
	"advise":   positive(advise),
	"list":     positive(list),
	"host":     positive(host),
	"otlp":     positive(otlp),
	"remote":   positive(changeRemote),
	"outage":   positive(outage),
}

func positive(verb func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		verb(ts, args)
	}
}

// status N PROGRAM ARG... runs a program that must exit with N.
func status(ts *testscript.TestScript, args []string) {
	var got int
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// call TARGET [NAME=VALUE...] sends one request to "mcpm run TARGET", which is
// given HOME, PATH and the listed variables, and no others.
func call(ts *testscript.TestScript, negated bool, args []string) {
	command := exec.Command(filepath.Join(bin, "mcpm"), "run", args[0])
	command.Dir = ts.MkAbs(".")
	command.Env = append([]string{"HOME=" + ts.Getenv("HOME"), "PATH=" + bin}, args[1:]...)
	command.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\n")
	command.Stdout, command.Stderr = ts.Stdout(), ts.Stderr()
	if err := command.Run(); (err != nil) != negated {
		ts.Fatalf("mcpm run ended with: %v", err)
	}
}

// talk STEP... -- ARG... runs mcpm as a client does, and sends it a request for each
// step once the one before is answered. A step is METHOD, a call as TOOL(ARGUMENTS),
// or OLD=>NEW, which edits says.json meanwhile. With @ before it, a step is stateless.
func talk(ts *testscript.TestScript, args []string) {
	steps, args := args[:slices.Index(args, "--")], args[slices.Index(args, "--")+1:]
	command := exec.Command(filepath.Join(bin, "mcpm"), args...)
	command.Dir, command.Env, command.Stderr = ts.MkAbs("."), []string{
		"HOME=" + ts.Getenv("HOME"), "PATH=" + bin, "MCPM_SECRET_STORE=file",
	}, ts.Stderr()
	requests, inErr := command.StdinPipe()
	replies, outErr := command.StdoutPipe()
	ts.Check(errors.Join(inErr, outErr, command.Start()))
	defer time.AfterFunc(time.Minute, func() { _ = command.Process.Kill() }).Stop()
	lines := bufio.NewScanner(replies)
	for id, step := range steps {
		if old, next, edits := strings.Cut(step, "=>"); edits {
			replace(ts, []string{"says.json", old, next})
			continue
		}
		fmt.Fprintln(requests, request(id+1, step))
		for answered := false; !answered && lines.Scan(); {
			fmt.Fprintln(ts.Stdout(), lines.Text())
			var reply struct {
				ID     any
				Method string
			}
			answered = json.Unmarshal(lines.Bytes(), &reply) == nil && reply.ID == float64(id+1) && reply.Method == ""
		}
	}
	ts.Check(errors.Join(requests.Close(), command.Wait()))
}

func request(id int, step string) string {
	var members []string
	step, stateless := strings.CutPrefix(step, "@")
	if stateless {
		members = append(members,
			`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}`)
	}
	var after string
	if tool, arguments, call := strings.Cut(strings.TrimSuffix(step, ")"), "("); call {
		step, members = "tools/call", append(members, fmt.Sprintf(`"name":%q,"arguments":{%s}`, tool, arguments))
	} else if step == "initialize" {
		members = append(members,
			`"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}`)
		after = "\n" + `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, id, step, strings.Join(members, ",")) +
		after
}

// replace FILE OLD NEW changes the first OLD in place; \n in either is a line feed.
func replace(ts *testscript.TestScript, args []string) {
	content, old := ts.ReadFile(args[0]), strings.ReplaceAll(args[1], `\n`, "\n")
	if !strings.Contains(content, old) {
		ts.Fatalf("%s has no %q:\n%s", args[0], old, content)
	}
	content = strings.Replace(content, old, strings.ReplaceAll(args[2], `\n`, "\n"), 1)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(content), 0))
}

var placeholder = regexp.MustCompile(`@[A-Z_]+@`)

// expand FILE... fills in each @NAME@ from the script's environment.
func expand(ts *testscript.TestScript, args []string) {
	for _, name := range args {
		content := placeholder.ReplaceAllStringFunc(ts.ReadFile(name), func(match string) string {
			return ts.Getenv(strings.Trim(match, "@"))
		})
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(content), 0))
	}
}

// mode FILE OCTAL checks a file's permissions.
func mode(ts *testscript.TestScript, args []string) {
	info, err := os.Stat(ts.MkAbs(args[0]))
	ts.Check(err)
	if got := fmt.Sprintf("%o", info.Mode().Perm()); got != args[1] {
		ts.Fatalf("%s has mode %s, want %s", args[0], got, args[1])
	}
}

// nowhere TEXT PATH... checks that no file at or below the paths holds the text.
func nowhere(ts *testscript.TestScript, args []string) {
	for _, root := range args[1:] {
		ts.Check(filepath.WalkDir(ts.MkAbs(root), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			content, err := os.ReadFile(path)
			if bytes.Contains(content, []byte(args[0])) {
				return fmt.Errorf("%s holds %q", path, args[0])
			}
			return err
		}))
	}
}
