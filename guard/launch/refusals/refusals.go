// Package refusals tells the user and the model what a sandbox has refused a server.
package refusals

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/guard/inspect/leaks"
	"mcpm/guard/once"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/printable"
)

// Log holds the refusals of one run of a server.
type Log struct {
	Site  grants.Site
	Block state.Confine
	// BlockAddress and ServerAddress name the confine block and the server.
	BlockAddress, ServerAddress addr.Address
	// Warn prints a line in the server's log.
	Warn func(format string, args ...any)
	// Save records a refusal for "mcpm status". It is nil if refusals are not recorded, as in a capture.
	Save func(state.Refusal) error

	sandbox *confine.Sandbox
	// settings holds the server's arguments and variables, and secrets the texts that a report must not contain.
	settings, secrets []string

	// reported keeps each refusal from being reported twice.
	reported once.Each
	mutex    sync.Mutex
	// recent holds the latest refusals, oldest first.
	recent []timedRefusal
}

type timedRefusal struct {
	confine.Refusal
	at time.Time
}

// Attach makes a sandbox report to the log. settings holds the server's arguments and variables, and secrets the texts
// that a report must not contain.
func (r *Log) Attach(sandbox *confine.Sandbox, settings, secrets []string) {
	r.sandbox, r.settings, r.secrets, sandbox.OnRefused = sandbox, settings, secrets, r.add
}

// add remembers a refusal, and reports it if it is new.
func (r *Log) add(refusal confine.Refusal) {
	r.remember(refusal)
	key := string(refusal.Kind) + refusal.Target
	if refusal.Kind == confine.RefusedByBroker {
		key += refusal.Why // A broker can have several unrelated reasons for one host.
	}
	if r.reported.IsFirst(key) {
		r.report(refusal)
	}
}

// remember makes a refusal the latest of the recent ones, which [Log.Explain] searches.
func (r *Log) remember(refusal confine.Refusal) {
	const maxRecent = 32
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.recent = slices.DeleteFunc(r.recent, func(earlier timedRefusal) bool { return earlier.Refusal == refusal })
	r.recent = append(r.recent[max(len(r.recent)-maxRecent+1, 0):], timedRefusal{refusal, time.Now()})
}

// report warns about a refusal, with the line that would allow it, and saves it for "mcpm status".
func (r *Log) report(refusal confine.Refusal) {
	explained := r.describe(refusal)
	if refusal.Kind == confine.Unreachable {
		r.Warn("%s failed in %s", r.ServerAddress, explained.Action)
		return
	}
	advice := ""
	for _, line := range r.Site.Lines(r.Block, []state.Refusal{explained}) {
		advice = ". To allow it, give that block this line and apply: " + line
	}
	r.Warn("%s kept %s from %s%s", r.BlockAddress, r.ServerAddress, explained.Action, advice)
	if r.Save == nil {
		return
	}
	if err := r.Save(explained); err != nil {
		r.Warn("cannot record what %s refused: %v", r.BlockAddress, err)
	}
}

// describe explains a refusal in a form that is safe to store and print.
func (r *Log) describe(refusal confine.Refusal) state.Refusal {
	const maxLength = 400
	if refusal.Kind == confine.RefusedHost && !strings.Contains(refusal.Target, ":") {
		refusal.NeededPattern += r.configuredPort(refusal.Target)
	}
	explained := r.Site.Explain(refusal)
	// Do not show a name that contains a secret. Compare in lower case, because a host name has been changed to that.
	for _, secret := range r.secrets {
		if !leaks.IsOrdinary(secret) && strings.Contains(strings.ToLower(explained.Action), strings.ToLower(secret)) {
			return state.Refusal{Action: "using a name that contains one of its secrets", At: explained.At}
		}
	}
	if len(explained.Action) > maxLength {
		explained = state.Refusal{Action: strings.ToValidUTF8(explained.Action[:maxLength], "") + "…", At: explained.At}
	}
	explained.Action = printable.Line(explained.Action)
	return explained
}

// configuredPort returns ":PORT" if the server's arguments or variables give a host a port that is not for the web.
// A refused DNS query does not say which port the server wanted.
func (r *Log) configuredPort(name string) string {
	settings := strings.ToLower(strings.Join(r.settings, " "))
	match := regexp.MustCompile(`[ /@=,]` + regexp.QuoteMeta(name) + `(:\d{1,5})\b`).FindStringSubmatch(settings)
	if match == nil || match[1] == ":80" || match[1] == ":443" {
		return ""
	}
	return match[1]
}
