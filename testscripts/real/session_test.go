//go:build real && linux

package real

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mcpm/testscripts/scratch"
)

// session is a client's connection to a running server that has no network.
type session struct {
	t        *testing.T
	command  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	log      string
	lastID   int
}

type reply struct {
	ID     int
	Method string
	Error  json.RawMessage
	Result struct {
		Content []struct{ Text string }
		IsError bool
	}
}

// connect starts an applied server as a client does, and initializes the session.
func connect(t *testing.T, m *scratch.Machine, address string) *session {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	s := &session{t: t, command: withoutNetwork(m, "exec mcpm run "+address), log: log.Name()}
	s.command.Stderr = log
	s.requests, _ = s.command.StdinPipe()
	stdout, _ := s.command.StdoutPipe()
	s.replies = json.NewDecoder(stdout)
	if err := s.command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.close)
	s.ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	fmt.Fprintln(s.requests, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return s
}

func (s *session) close() {
	s.requests.Close()
	_ = s.command.Wait() // A server's exit status at the end of its input does not matter.
}

func (s *session) ask(method, params string) reply {
	s.t.Helper()
	s.lastID++
	fmt.Fprintf(s.requests, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", s.lastID, method, params)
	for {
		var got reply
		if err := s.replies.Decode(&got); err != nil || got.Error != nil {
			output, _ := os.ReadFile(s.log)
			s.t.Fatalf("%s %s: %v %s\n%s", method, params, err, got.Error, output)
		}
		if got.Method == "" && got.ID == s.lastID {
			return got
		}
	}
}

// succeeds calls a tool, whose result must contain want.
func (s *session) succeeds(tool, arguments, want string) {
	s.t.Helper()
	s.call(tool, arguments, want, false)
}

// fails calls a tool, which must report an error that contains want.
func (s *session) fails(tool, arguments, want string) {
	s.t.Helper()
	s.call(tool, arguments, want, true)
}

func (s *session) call(tool, arguments, want string, wantError bool) {
	s.t.Helper()
	result := s.ask("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments)).Result
	if result.IsError != wantError || len(result.Content) == 0 || !strings.Contains(result.Content[0].Text, want) {
		s.t.Errorf("%s %s: got %+v, want %q", tool, arguments, result, want)
	}
}
