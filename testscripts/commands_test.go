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

var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"status":   notNegatable(status),
	"call":     call,
	"talk":     notNegatable(talk),
	"replace":  notNegatable(replace),
	"expand":   notNegatable(expand),
	"mode":     notNegatable(mode),
	"nowhere":  notNegatable(nowhere),
	"registry": notNegatable(startRegistry),
	"publish":  notNegatable(publish),
	"npm":      notNegatable(changeNPM),
	"requests": notNegatable(requests),
	"wheel":    notNegatable(wheel),
	"pypi":     notNegatable(changePyPI),
	"bundle":   notNegatable(bundle),
	"image":    notNegatable(image),
	"skill":    notNegatable(publishSkill),
	"githost":  notNegatable(startGitHost),
	"advise":   notNegatable(advise),
	"list":     notNegatable(list),
	"host":     notNegatable(host),
	"otlp":     notNegatable(otlp),
	"remote":   notNegatable(changeRemote),
	"outage":   notNegatable(outage),
}

func notNegatable(command func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		command(ts, args)
	}
}

// status is the script command "status N PROGRAM ARG...", which runs a program that must exit with status N.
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

// call is the script command "call TARGET [NAME=VALUE...]", which sends one request to "mcpm run TARGET". The
// process gets only HOME, PATH and the listed variables.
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

// talk is the script command "talk STEP... -- ARG...". It runs mcpm as a client does, and sends one request for
// each step, waiting for each reply. A step is METHOD, TOOL(ARGUMENTS) for a tool call, a resource's URI to read
// it, OLD=>NEW to edit says.json between requests, or !SCRIPT to run a shell script between them. A step that starts
// with @ is a stateless request.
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
		if script, isScript := strings.CutPrefix(step, "!"); isScript {
			shell := exec.Command("/bin/sh", "-c", script)
			shell.Dir, shell.Env = command.Dir, slices.Concat(command.Env, []string{"STATE=" + ts.Getenv("STATE")})
			if output, err := shell.CombinedOutput(); err != nil {
				ts.Fatalf("%s: %v\n%s", script, err, output)
			}
			continue
		}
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
			`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
				`"io.modelcontextprotocol/clientCapabilities":{}}`)
	}
	var after string
	if tool, arguments, call := strings.Cut(strings.TrimSuffix(step, ")"), "("); call {
		step, members = "tools/call", append(members, fmt.Sprintf(`"name":%q,"arguments":{%s}`, tool, arguments))
	} else if strings.Contains(step, "://") {
		step, members = "resources/read", append(members, fmt.Sprintf(`"uri":%q`, step))
	} else if step == "initialize" {
		members = append(members,
			`"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}`)
		after = "\n" + `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":{%s}}`, id, step, strings.Join(members, ",")) +
		after
}

// replace is the script command "replace FILE OLD NEW", which replaces the first OLD in a file. In both texts, \n
// means a line feed.
func replace(ts *testscript.TestScript, args []string) {
	content, old := ts.ReadFile(args[0]), strings.ReplaceAll(args[1], `\n`, "\n")
	if !strings.Contains(content, old) {
		ts.Fatalf("%s has no %q:\n%s", args[0], old, content)
	}
	content = strings.Replace(content, old, strings.ReplaceAll(args[2], `\n`, "\n"), 1)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(content), 0))
}

var placeholder = regexp.MustCompile(`@[A-Z_]+@`)

// expand is the script command "expand FILE...", which replaces each @NAME@ with that variable's value.
func expand(ts *testscript.TestScript, args []string) {
	for _, name := range args {
		content := placeholder.ReplaceAllStringFunc(ts.ReadFile(name), func(match string) string {
			return ts.Getenv(strings.Trim(match, "@"))
		})
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(content), 0))
	}
}

// mode is the script command "mode FILE OCTAL", which checks a file's permissions.
func mode(ts *testscript.TestScript, args []string) {
	info, err := os.Stat(ts.MkAbs(args[0]))
	ts.Check(err)
	if got := fmt.Sprintf("%o", info.Mode().Perm()); got != args[1] {
		ts.Fatalf("%s has mode %s, want %s", args[0], got, args[1])
	}
}

// nowhere is the script command "nowhere TEXT PATH...", which checks that no file at or below the paths contains
// the text.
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
