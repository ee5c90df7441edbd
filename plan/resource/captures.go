package resource

import (
	"fmt"
	"maps"

	"mcpm/guard/pins"
	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/providers/memo"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/host"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// CaptureSpec says how to start a server in order to ask it for its tools. Variables have their default values, and
// path.home stays a reference, so that the answer is valid for the whole team.
type CaptureSpec struct {
	Server state.Server `json:"server"`
	// Inputs is a digest of the parts of Server that are the same on every machine. A capture stays valid until this
	// digest changes.
	Inputs string `json:"inputs"`
	// Optional is true if the lock is complete without a capture, for example because the server is off by default. Such
	// a server is captured only by "mcpm lock".
	Optional bool `json:"idle,omitempty"`
	// DummyVariables names the variables that have no default, and were given a made-up value. See [stack.Stack].
	DummyVariables []string `json:"dummy_variables,omitempty"`
	// Network and Secrets are what the user has given to "mcpm try". Secrets holds real values by name, which the server
	// gets instead of made-up ones.
	Network []host.Pattern    `json:"-"`
	Secrets map[string]string `json:"-"`
}

// WithLockedCaptures returns a copy in which each server has its capture from the lock, if that is still valid.
func (d Desired) WithLockedCaptures(resolver pinning.Resolver) (Desired, error) {
	resolver.Current.TrackRemoved(d.Stack.Servers)
	kept := pinning.Captures{}
	for _, name := range sorted.Keys(d.CaptureSpecs) {
		captured, fits, err := resolver.Capture(name, d.CaptureSpecs[name].Inputs)
		if err != nil {
			return Desired{}, err
		}
		if fits {
			kept[name] = captured
		}
	}
	return d.WithCaptures(kept)
}

// WithCaptures returns a copy that also has the given captures.
func (d Desired) WithCaptures(captures pinning.Captures) (Desired, error) {
	all := pinning.Captures{}
	maps.Copy(all, d.Captures)
	maps.Copy(all, captures)
	d.Captures, d.Record.Servers, d.Catalogs = all, maps.Clone(d.Record.Servers), map[string]pins.Catalog{}
	var parsed memo.Values[pins.Catalog]
	for name, captured := range all {
		if captured.Tools != nil {
			var err error
			d.Catalogs[name], err = parsed.Get(captured.Digest, func() (pins.Catalog, error) {
				return pins.ParseCatalog(captured.Tools)
			})
			if err != nil {
				return Desired{}, DamagedLockError(name, fmt.Errorf("%s: %w", lock.ToolsName, err))
			}
		}
		server := d.Record.Servers[name]
		server.Tools = captured.Capture
		d.Record.Servers[name] = server
	}
	return d, nil
}

// Uncaptured lists the servers that could have a capture and have no valid one.
func (d Desired) Uncaptured() []string {
	var names []string
	for _, name := range sorted.Keys(d.CaptureSpecs) {
		if _, captured := d.Captures[name]; !captured && !d.CaptureSpecs[name].Optional {
			names = append(names, name)
		}
	}
	return names
}

// Guarded reports whether a server has a guard, which compares its tools with the capture.
func (d Desired) Guarded(server string) bool {
	guard, _ := d.Record.GuardOf(server)
	return guard != ""
}

// NeedsCapture reports whether an apply or a review expects a server to have a capture. It is false for a plain
// command or URL that mcpm neither guards nor bridges, which only "mcpm lock" captures.
func (d Desired) NeedsCapture(name string) bool {
	server := d.Record.Servers[name]
	return server.Package != nil && server.Remote == nil || server.Bridged || d.Guarded(name)
}

// MissingGuardCaptures returns a sentence for each guarded server that has no valid capture.
func (d Desired) MissingGuardCaptures() []string {
	var problems []string
	for _, name := range d.Uncaptured() {
		if d.Guarded(name) {
			problems = append(problems, notCapturedMessage(name))
		}
	}
	return problems
}

// CaptureMismatches lists, as sentences, the captures that the lock lacks or no longer needs.
func (d Desired) CaptureMismatches(locked pinning.Captures) []string {
	var problems []string
	for _, name := range d.Uncaptured() {
		if _, stale := locked[name]; stale || d.NeedsCapture(name) {
			problems = append(problems, notCapturedMessage(name))
		}
	}
	for _, name := range sorted.Keys(locked) {
		if _, used := d.CaptureSpecs[name]; !used {
			problems = append(problems, "the capture of "+addr.Server(name).String()+" is no longer used")
		}
	}
	return problems
}

func notCapturedMessage(server string) string {
	return "the tools of " + addr.Server(server).String() + " are not captured for its current settings"
}

// AddTools returns a copy of the evidence that also has each server's tools, and the OAuth issuers that it had before.
func (d Desired) AddTools(
	evidence map[string]policy.ServerEvidence, locked pinning.Captures, applied state.Record,
) map[string]policy.ServerEvidence {
	evidence = maps.Clone(evidence)
	for name, server := range evidence {
		server.Capture, server.Tools = d.Captures[name].Capture, d.Catalogs[name]
		server.Issuers = []string{locked[name].Issuer, applied.Servers[name].Tools.Issuer}
		evidence[name] = server
	}
	return evidence
}
