package selftest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/zclconf/go-cty/cty"

	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/stack"
)

// exitRefused is the status with which mcpm says that a policy forbids a stack.
const exitRefused = 3

// keptVariables are the only variables of the user's that the test's programs get. Programs cannot start without these.
var keptVariables = []string{"PATH", "PATHEXT", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR"}

// scratch is the temporary folder that holds the test's home folder and its projects.
type scratch struct {
	dir  string
	host workspace.Host
}

func (s scratch) path(name string) string { return filepath.Join(s.dir, filepath.FromSlash(name)) }

func (s scratch) write(name, content string) error {
	path := s.path(name)
	if err := os.MkdirAll(filepath.Dir(path), disk.Private.Dir); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), disk.Private.File)
}

// command returns an mcpm command that runs in a project, and knows nothing of the user's home folder or keychain.
func (s scratch) command(ctx context.Context, project string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, s.host.Executable, args...)
	command.Dir, command.WaitDelay = s.path(project), time.Second
	command.Env = []string{
		"HOME=" + s.path("home"), "USERPROFILE=" + s.path("home"), state.HomeVariable + "=" + s.path("state"),
		secrets.StoreVariable + "=" + string(secrets.File),
	}
	for _, name := range keptVariables {
		if value := s.host.Machine.Getenv(name); value != "" {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	return command
}

// run runs mcpm to its end. An error holds what mcpm printed.
func (s scratch) run(ctx context.Context, project, stdin string, args ...string) error {
	command := s.command(ctx, project, args...)
	command.Stdin = strings.NewReader(stdin)
	output, err := command.CombinedOutput()
	if err == nil {
		return nil
	}
	if _, problem, found := bytes.Cut(output, []byte("Error: ")); found {
		output = problem
	}
	if command.ProcessState.ExitCode() == exitRefused {
		return uncheckedError(fmt.Sprintf("this machine's policy refuses the test's stack: %s", output))
	}
	return fmt.Errorf("mcpm %s ended with %w: %s", args[0], err, output)
}

// apply makes a project whose stack has the test's server, with the given settings and further blocks, and applies
// it.
func (s scratch) apply(ctx context.Context, project, settings, blocks string) error {
	text := fmt.Sprintf("stack %q {}\n\nserver \"test\" {\n  command = [%s, %q]\n%s\n}\n\n%s\n",
		project, quote(s.host.Executable), serverArgument, settings, blocks)
	// Without a .git of its own, the project would belong to any repository around the temporary folder.
	err := errors.Join(s.write(project+"/"+stack.FileName, text), s.write(project+"/.git/config", ""),
		os.MkdirAll(s.path("home"), disk.Private.Dir))
	if err != nil {
		return err
	}
	return s.run(ctx, project, "", "apply", "--auto-approve", "--offline")
}

// quote returns text as a string of the stack language.
func quote(text string) string { return string(hclwrite.TokensForValue(cty.StringVal(text)).Bytes()) }

// session is a client's connection to the test's server.
type session struct {
	*mcp.ClientSession
	pid int
}

// connect starts mcpm with the arguments, and speaks MCP to it.
func (s scratch) connect(ctx context.Context, project string, args ...string) (session, error) {
	var log bytes.Buffer
	command := s.command(ctx, project, args...)
	command.Stderr = &log
	client := mcp.NewClient(&mcp.Implementation{Name: "mcpm-self-test", Version: "1"}, nil)
	connected, err := client.Connect(ctx, &mcp.CommandTransport{Command: command}, nil)
	if err != nil {
		return session{}, fmt.Errorf("the server did not start: %w\n%s", err, &log)
	}
	return session{connected, command.Process.Pid}, nil
}

func (s session) close() { _ = s.Close() } // The checks have their answers, whatever status the server ends with.

// call returns the text of a tool's result. A result that is marked as an error becomes an error.
func (s session) call(ctx context.Context, tool string, in input) (string, error) {
	result, err := s.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: in})
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, content := range result.Content {
		if part, isText := content.(*mcp.TextContent); isText {
			text.WriteString(part.Text)
		}
	}
	if result.IsError {
		return "", errors.New(text.String())
	}
	return text.String(), nil
}
