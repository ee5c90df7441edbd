package policy

import (
	"cmp"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"mcpm/guard/inspect"
	"mcpm/guard/pins"
	"mcpm/spec/guarding"
)

// definitionScan is the result of scanning one tool, prompt or set of instructions.
type definitionScan struct {
	pins.Key
	verdict inspect.Verdict
	// instructedTools names the stack's other tools about which the definition gives the model instructions.
	instructedTools []string
}

// scanDefinitions scans the definitions that clients get, using the rules of each server's guard, and returns the
// suspicious ones by server. Scanning is most of a plan's work, so it runs in parallel, and servers with the same
// definitions and guard are scanned once.
func (r Rules) scanDefinitions(evidence map[string]ServerEvidence, now time.Time) map[string][]definitionScan {
	type scanKey struct{ digest, guard string }
	serversByKey, names := map[scanKey][]string{}, inspect.ToolNames{}
	for server, found := range evidence {
		key := scanKey{cmp.Or(found.Capture.Digest, server), r.Servers[server].Guard}
		serversByKey[key] = append(serversByKey[key], server)
		if len(serversByKey[key]) == 1 {
			for _, name := range r.offeredNames(server, found.Tools) {
				names.Add(name)
			}
		}
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	results := map[scanKey]*[]definitionScan{}
	for key, servers := range serversByKey {
		scans := new([]definitionScan)
		results[key] = scans
		group.Go(func() error {
			*scans = scanCatalog(evidence[servers[0]].Tools, r.Guards[key.guard], names, now)
			return nil
		})
	}
	_ = group.Wait() // The goroutines return no errors.
	byServer := map[string][]definitionScan{}
	for key, servers := range serversByKey {
		for _, server := range servers {
			byServer[server] = *results[key]
		}
	}
	return byServer
}

// scanCatalog returns the suspicious definitions of one server. names holds the names of all the stack's tools.
func scanCatalog(
	catalog pins.Catalog, settings guarding.Settings, names inspect.ToolNames, now time.Time,
) (scans []definitionScan) {
	inspector := inspect.New(inspect.Options{Action: func(rule string, usual guarding.Action) guarding.Action {
		return settings.ActionFor(rule, usual, now)
	}})
	for _, definition := range catalog.Definitions {
		if definition.Kind == pins.Tool && !settings.AllowsTool(definition.Name) {
			continue
		}
		value := definition.Value()
		found := definitionScan{definition.Key, inspector.Definition(value), inspect.ToolsInstructedAbout(value, names)}
		if found.verdict.Action != guarding.Pass || len(found.instructedTools) > 0 {
			scans = append(scans, found)
		}
	}
	return scans
}
