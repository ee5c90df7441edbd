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
	"mcpm/providers/state"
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
		findings = append(findings, s.tryServer(ctx, set.Record, name, addr.Confine(block))...)
	}
	finding.Sort(findings)
	return findings
}

func (s *Session) tryServer(
	ctx context.Context, record state.Record, name string, block addr.Address,
) (findings []finding.Finding) {
	address := addr.Server(name)
	_, done := s.ws.Track("trying " + address.String())
	defer done()
	var log lockedBuffer
	process, err := launch.PrepareTemporary(ctx, s.ws.Home, s.ws.Root(), record.Stack+"/"+name, &log)
	if err != nil {
		return []finding.Finding{notTriedFinding(address, err)}
	}
	defer process.Close()
	if len(process.Renamed) > 0 {
		findings = append(findings, finding.Finding{
			Rule: finding.PrivateHome, Severity: finding.Warning, Address: address, Output: process.Renamed,
			Message: fmt.Sprintf("%s now uses a granted path in your home folder, so its own copy was moved", address),
			Remedy:  "Merge it into yours if you need what the server had saved.",
		})
	}
	err = probe.CheckStarts(ctx, process.Run)
	if ctx.Err() == nil {
		process.RecordStart(err)
	}
	if err == nil {
		// A server may start although it was refused something, such as its saved data.
		refusals, _ := confine.RefusalFindings(s.ws, record, name) // "mcpm status" reports an unreadable list.
		return append(findings, refusals...)
	}
	found := finding.Finding{
		Rule: finding.ConfinedStart, Severity: finding.Warning, Address: address,
		Message: fmt.Sprintf("%s does not start in %s: %s", address, block, strings.ReplaceAll(err.Error(), "\n", ". ")),
		Remedy: "Add what it needs to that block's read, write, network or sockets; a command's script and start " +
			"folder need a " +
			`grant too. Or go back with "mcpm rollback".`,
		Output: log.lastLines(),
	}
	if _, sandbox := record.ConfineOf(name); confine.RunsUnconfined(record.Servers[name], sandbox) {
		found.Rule = finding.StartFailed
		found.Message = fmt.Sprintf("%s does not start: %s", address, strings.ReplaceAll(err.Error(), "\n", ". "))
		found.Remedy = `It runs unconfined here, so no grant would help. Check its command, arguments and variables, ` +
			`or go back with "mcpm rollback".`
	}
	if failure, ok := errors.AsType[*probe.Failure](err); ok {
		failure.Redact(process)
		found.Output = append(found.Output, failure.Output...)
	}
	return append(findings, found)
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

func notTriedFinding(server addr.Address, cause error) finding.Finding {
	problem, advice := remedy.Split(cause)
	return finding.Finding{
		Rule: finding.ConfinedUntried, Severity: finding.Info, Address: server,
		Message: fmt.Sprintf("%s was not tried in its sandbox: %s", server, problem), Remedy: advice + ".",
	}
}
