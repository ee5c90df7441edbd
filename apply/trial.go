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
	"mcpm/plan/change"
	"mcpm/plan/resource/confine"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
)

// tryServers starts each confined server whose sandbox or code has just changed, so that the user learns of a
// missing grant now and not later in a client.
func (s *Session) tryServers(ctx context.Context, set change.Set) []finding.Finding {
	changed := map[addr.Address]bool{}
	for _, c := range set.Changes {
		changed[c.Address] = true
	}
	var findings []finding.Finding
	for name, recorded := range set.Record.Servers {
		if recorded.RunsFromCopy() && changed[addr.Server(name)] {
			// Make the writable copy now, because a client would time out while a large tree is copied. If this fails,
			// "mcpm run" tries again.
			_ = s.ws.Home.Store().MakeCopy(recorded.Package.Tree, s.ws.Checkout.ServerCopies(name))
		}
		block, _ := set.Record.ConfineOf(name)
		if block == "" || recorded.Disabled || recorded.Remote != nil ||
			!changed[addr.Confine(block)] && !changed[addr.Server(name)] {
			continue
		}
		if found := s.tryServer(ctx, set.Record.Stack, name, addr.Confine(block)); found != nil {
			findings = append(findings, *found)
			continue
		}
		// A server may start although it was refused something, such as its saved data.
		refusals, _ := confine.RefusalFindings(s.ws, set.Record, name) // "mcpm status" reports an unreadable list.
		findings = append(findings, refusals...)
	}
	finding.Sort(findings)
	return findings
}

func (s *Session) tryServer(ctx context.Context, stackName, name string, block addr.Address) *finding.Finding {
	address := addr.Server(name)
	_, done := s.ws.Track("trying " + address.String())
	defer done()
	var log lockedBuffer
	process, err := launch.PrepareTemporary(ctx, s.ws.Home, s.ws.Root(), stackName+"/"+name, &log)
	if err != nil {
		return notTriedFinding(address, err)
	}
	defer process.Close()
	err = probe.CheckStarts(ctx, process.Run)
	if ctx.Err() == nil {
		process.RecordStart(err)
	}
	if err == nil {
		return nil
	}
	found := &finding.Finding{
		Rule: finding.ConfinedStart, Severity: finding.Warning, Address: address,
		Message: fmt.Sprintf("%s does not start in %s: %s", address, block, strings.ReplaceAll(err.Error(), "\n", ". ")),
		Remedy: "Add what it needs to that block's read, write, network or sockets; a command's script and start folder need a " +
			`grant too. Or go back with "mcpm rollback".`,
		Output: log.lastLines(),
	}
	if failure, ok := errors.AsType[*probe.Failure](err); ok {
		failure.Redact(process)
		found.Output = append(found.Output, failure.Output...)
	}
	return found
}

// lockedBuffer collects mcpm's own log lines about a sandbox, which come from several goroutines.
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

func notTriedFinding(server addr.Address, cause error) *finding.Finding {
	problem, advice := remedy.Split(cause)
	return &finding.Finding{
		Rule: finding.ConfinedUntried, Severity: finding.Info, Address: server,
		Message: fmt.Sprintf("%s was not tried in its sandbox: %s", server, problem), Remedy: advice + ".",
	}
}
