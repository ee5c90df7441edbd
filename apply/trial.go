package apply

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcpm/apply/probe"
	"mcpm/guard/launch"
	"mcpm/guard/local"
	"mcpm/guard/logs"
	"mcpm/plan/change"
	"mcpm/plan/resource/confine"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// maxTrials limits how many servers are tried at the same time.
const maxTrials = 4

// tryServers gives a trial start to each guarded or confined server that has just changed, so that the user learns now,
// and not later in a client, if it cannot start. A guarded server's answers, such as its list of tools, are saved, so
// that clients need not start it. before is the record from before the apply.
func (s *Session) tryServers(ctx context.Context, before state.Record, set change.Set) []finding.Finding {
	changed := map[addr.Address]bool{}
	for _, c := range set.Changes {
		changed[c.Address] = true
	}
	names := sorted.Keys(set.Record.Servers)
	results := make([][]finding.Finding, len(names))
	var trials errgroup.Group
	trials.SetLimit(maxTrials)
	for i, name := range names {
		recorded := set.Record.Servers[name]
		if recorded.RunsFromCopy() && changed[addr.Server(name)] {
			// Make the writable copy now, because a client would time out while a large tree is copied. If this fails,
			// "mcpm run" tries again.
			_ = s.ws.Home.Store().MakeCopy(recorded.Package.Tree, s.ws.Checkout.ServerCopies(name))
		}
		if needsTrial(before, set.Record, name, changed) && !s.ws.Checkout.SwitchedOff(name) {
			trials.Go(func() error {
				results[i] = s.tryServer(ctx, set.Record, name)
				return nil
			})
		}
	}
	_ = trials.Wait() // The trials report through results.
	findings := slices.Concat(results...)
	finding.Sort(findings)
	return findings
}

// needsTrial reports whether a local server with a guard or a sandbox will start differently after the apply.
func needsTrial(before, after state.Record, name string, changed map[addr.Address]bool) bool {
	server := after.Servers[name]
	sandbox, _ := after.ConfineOf(name)
	guard, _ := after.GuardOf(name)
	if server.Disabled || server.Direct || server.Remote != nil || sandbox == "" && guard == "" {
		return false
	}
	// A server that has only now got a guard has no saved answers yet.
	guardBefore, _ := before.GuardOf(name)
	return changed[addr.Server(name)] || changed[addr.Confine(sandbox)] || guardBefore == "" && guard != ""
}

// tryServer starts one server as a client would, and returns a finding for each problem.
func (s *Session) tryServer(ctx context.Context, record state.Record, name string) (findings []finding.Finding) {
	address := addr.Server(name)
	sandboxName, sandbox := record.ConfineOf(name)
	block := addr.Confine(sandboxName)
	_, done := s.ws.Track("trying " + address.String())
	defer done()
	var log lockedBuffer
	process, err := launch.PrepareTemporary(ctx, s.ws.Home, s.ws.Root(), record.Stack+"/"+name, &log)
	switch {
	case errors.Is(err, secrets.ErrNotSet):
		return nil // The apply's next steps name the secret.
	case sandboxName == "" && err != nil:
		return []finding.Finding{cannotPrepareFinding(address, err)}
	case err != nil:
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
	if process.Answers != nil {
		err = probe.LearnAnswers(ctx, process, local.RecentClients(s.ws.Home))
	} else {
		err = probe.CheckStarts(ctx, process.Run)
	}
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
			`folder need a grant too. Or go back with "mcpm rollback".`,
		Output: log.lastLines(),
	}
	if sandboxName == "" || confine.RunsUnconfined(record.Servers[name], sandbox) {
		found.Rule = finding.StartFailed
		found.Message = fmt.Sprintf("%s does not start: %s", address, strings.ReplaceAll(err.Error(), "\n", ". "))
		found.Remedy = `It runs unconfined here, so no grant would help. Check its command, arguments and variables, ` +
			`or go back with "mcpm rollback".`
	}
	if failure, ok := errors.AsType[*probe.Failure](err); ok {
		failure.Redact(process)
		found.Output = append(found.Output, failure.Output...)
	}
	// The user may look for the cause after this output has gone.
	run := logs.Run{File: logs.File(s.ws.Checkout.LogPath(name))}
	run.AddLines(found.Output)
	run.File.CouldNotStart(process.Redact(err.Error()))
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

func cannotPrepareFinding(server addr.Address, cause error) finding.Finding {
	problem, advice := remedy.Split(cause)
	return finding.Finding{
		Rule: finding.StartFailed, Severity: finding.Info, Address: server,
		Message: fmt.Sprintf("%s was not tried: %s", server, problem), Remedy: advice + ".",
	}
}
