package apply

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"mcpm/apply/launch"
	"mcpm/plan"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

const (
	trialPatience = 20 * time.Second
	trialLines    = 10
	initialize    = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"mcpm","version":"1"}}}` + "\n"
)

// Try starts each server whose sandbox, or whose bytes in it, the applied changes
// have touched, so that a missing grant shows now and not inside a client.
func (s *Session) Try(ctx context.Context, changes plan.Changeset) []finding.Finding {
	changed := map[addr.Address]bool{}
	for _, change := range changes.Changes {
		changed[change.Address] = true
	}
	var findings []finding.Finding
	for name, server := range changes.Record.Servers {
		block, _ := changes.Record.ConfineOf(name)
		if block == "" || server.Disabled || server.Remote != nil || !changed[addr.Confine(block)] && !changed[addr.Server(name)] {
			continue
		}
		if found := s.try(ctx, changes.Record.Stack, name, addr.Confine(block)); found != nil {
			findings = append(findings, *found)
		}
	}
	finding.Sort(findings)
	return findings
}

func (s *Session) try(ctx context.Context, stackName, name string, block addr.Address) *finding.Finding {
	address := addr.Server(name)
	_, done := s.workspace.Track("trying " + address.String())
	defer done()
	logged, log, err := os.Pipe()
	if err != nil {
		return untried(address, err)
	}
	defer logged.Close()
	tail := make(chan []string, 1)
	go func() { tail <- lastLines(logged) }()

	process, err := launch.Prepare(ctx, s.workspace.Home, s.workspace.Root(), stackName+"/"+name, log)
	if err != nil {
		log.Close()
		return untried(address, err)
	}
	err = greet(ctx, process, log)
	log.Close()
	if err == nil {
		return nil
	}
	found := &finding.Finding{
		Rule: finding.ConfinedStart, Severity: finding.Warning, Address: address,
		Message: fmt.Sprintf("%s does not start in %s: %s", address, block, strings.ReplaceAll(err.Error(), "\n", ". ")),
		Remedy:  `Add what it needs to that block's read, write or network; a command's script and start folder need a grant too. Or go back with "mcpm rollback".`,
	}
	// A container engine's helpers may hold the pipe open.
	_ = logged.SetReadDeadline(time.Now().Add(time.Second))
	for _, line := range <-tail {
		found.Output = append(found.Output, process.Redact(line))
	}
	return found
}

func untried(server addr.Address, cause error) *finding.Finding {
	what, remedy, _ := strings.Cut(cause.Error(), "\n")
	return &finding.Finding{
		Rule: finding.ConfinedUntried, Severity: finding.Info, Address: server,
		Message: fmt.Sprintf("%s was not tried in its sandbox: %s", server, what), Remedy: remedy + ".",
	}
}

// greet starts a server and ends it at its first reply, even an error: it has come up.
func greet(ctx context.Context, process launch.Process, log *os.File) error {
	stdin, requests, inErr := os.Pipe()
	replies, stdout, outErr := os.Pipe()
	for _, end := range []*os.File{stdin, requests, replies, stdout} {
		defer end.Close()
	}
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if _, err := requests.WriteString(initialize); err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(ctx, trialPatience)
	defer stop()
	answered := make(chan bool, 1)
	go func() {
		answered <- awaitReply(replies)
		requests.Close()
		stop()
	}()
	status, err := process.Run(ctx, stdin, stdout, log)
	late := errors.Is(ctx.Err(), context.DeadlineExceeded)
	stdout.Close()
	_ = replies.SetReadDeadline(time.Now().Add(time.Second))
	switch {
	case <-answered:
		return nil
	case late:
		return fmt.Errorf("it gave no answer in %s", trialPatience)
	case err != nil:
		return err
	}
	return fmt.Errorf("it exited with status %d before it answered", status)
}

func awaitReply(stdout io.Reader) bool {
	lines := bufio.NewScanner(stdout)
	for lines.Buffer(nil, 16<<20); lines.Scan(); {
		var reply struct{ ID int }
		if json.Unmarshal(lines.Bytes(), &reply) == nil && reply.ID == 1 {
			return true
		}
	}
	return false
}

// lastLines reads to the end. It drops an overlong line whole, since a secret that is cut cannot be recognised.
func lastLines(stream io.Reader) []string {
	var last []string
	reader := bufio.NewReader(stream)
	for overlong := false; ; {
		line, more, err := reader.ReadLine()
		if err != nil {
			return last
		}
		if !overlong && !more && strings.TrimSpace(string(line)) != "" {
			last = append(last[max(0, len(last)+1-trialLines):], string(line))
		}
		overlong = more
	}
}
