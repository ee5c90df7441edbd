package apply

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"mcpm/apply/probe"
	"mcpm/guard/launch"
	"mcpm/plan"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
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
		if server.RunsFromCopy() && changed[addr.Server(name)] {
			// A client would not wait for a large package to be copied. If this fails, the launch tries again and says why.
			_ = s.workspace.Home.Store().MakeCopy(server.Package.Tree, s.workspace.Checkout.ServerCopies(name))
		}
		block, _ := changes.Record.ConfineOf(name)
		if block == "" || server.Disabled || server.Remote != nil ||
			!changed[addr.Confine(block)] && !changed[addr.Server(name)] {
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
	var log lockedBuffer
	process, err := launch.PrepareTrial(ctx, s.workspace.Home, s.workspace.Root(), stackName+"/"+name, &log)
	if err != nil {
		return untried(address, err)
	}
	defer process.Close()
	err = probe.Greet(ctx, process.Run)
	if ctx.Err() == nil {
		process.RecordStart(err)
	}
	if err == nil {
		return nil
	}
	found := &finding.Finding{
		Rule: finding.ConfinedStart, Severity: finding.Warning, Address: address,
		Message: fmt.Sprintf("%s does not start in %s: %s", address, block, strings.ReplaceAll(err.Error(), "\n", ". ")),
		Remedy:  `Add what it needs to that block's read, write or network; a command's script and start folder need a grant too. Or go back with "mcpm rollback".`,
		Output:  log.lastLines(),
	}
	if failure, ok := errors.AsType[*probe.Failure](err); ok {
		failure.Redact(process)
		found.Output = append(found.Output, failure.Output...)
	}
	return found
}

// lockedBuffer takes mcpm's own lines about a sandbox, which come from several goroutines.
type lockedBuffer struct {
	mutex sync.Mutex
	text  bytes.Buffer
}

func (b *lockedBuffer) Write(line []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.text.Write(line)
}

func (b *lockedBuffer) lastLines() []string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return probe.LastLines(&b.text)
}

func untried(server addr.Address, cause error) *finding.Finding {
	what, advice := remedy.Split(cause)
	return &finding.Finding{
		Rule: finding.ConfinedUntried, Severity: finding.Info, Address: server,
		Message: fmt.Sprintf("%s was not tried in its sandbox: %s", server, what), Remedy: advice + ".",
	}
}
