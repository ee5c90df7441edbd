package launch

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/guard/inspect/leaks"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/printable"
)

// maxReported keeps a server that invents names from filling memory, the log or the disk.
const maxReported = 256

// onceEach tells the first use of a key from later ones, for up to maxReported keys.
type onceEach struct {
	mutex sync.Mutex
	keys  map[string]bool
}

func (o *onceEach) isFirst(key string) bool {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.keys[key] || len(o.keys) == maxReported {
		return false
	}
	if o.keys == nil {
		o.keys = map[string]bool{}
	}
	o.keys[key] = true
	return true
}

// refusalLog tells the user and the model what a sandbox has refused in one session.
type refusalLog struct {
	site          grants.Site
	block         state.Confine
	address       addr.Address
	serverAddress addr.Address
	warn          func(format string, args ...any)
	// save records a refusal for "mcpm status". It is nil in a trial run.
	save    func(state.Refusal) error
	process Process

	reported onceEach
	mutex    sync.Mutex
	// recent holds the latest refusals, oldest first.
	recent []timedRefusal
}

type timedRefusal struct {
	confine.Refusal
	at time.Time
}

func (l launcher) newRefusalLog(site grants.Site, address addr.Address, block state.Confine) *refusalLog {
	return &refusalLog{site: site, block: block, address: address, serverAddress: l.address, warn: l.warn}
}

// attach makes the process's sandbox report to the log. The process must have its arguments and secrets already.
func (r *refusalLog) attach(process Process) {
	r.process, process.sandbox.OnRefused = process, r.add
}

func (r *refusalLog) add(refusal confine.Refusal) {
	r.remember(refusal)
	key := string(refusal.Kind) + refusal.Target
	if refusal.Kind == confine.RefusedByBroker {
		key += refusal.Why // A broker can have several unrelated reasons for one host.
	}
	if r.reported.isFirst(key) {
		r.report(refusal)
	}
}

func (r *refusalLog) remember(refusal confine.Refusal) {
	const maxRecent = 32
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.recent = slices.DeleteFunc(r.recent, func(earlier timedRefusal) bool { return earlier.Refusal == refusal })
	r.recent = append(r.recent[max(len(r.recent)-maxRecent+1, 0):], timedRefusal{refusal, time.Now()})
}

func (r *refusalLog) report(refusal confine.Refusal) {
	explained := r.describe(refusal)
	if refusal.Kind == confine.Unreachable {
		r.warn("%s failed in %s", r.serverAddress, explained.Action)
		return
	}
	advice := ""
	for _, line := range r.site.Lines(r.block, []state.Refusal{explained}) {
		advice = ". To allow it, give that block this line and apply: " + line
	}
	r.warn("%s kept %s from %s%s", r.address, r.serverAddress, explained.Action, advice)
	if r.save == nil {
		return
	}
	if err := r.save(explained); err != nil {
		r.warn("cannot record what %s refused: %v", r.address, err)
	}
}

// describe explains a refusal in a form that is safe to store and print.
func (r *refusalLog) describe(refusal confine.Refusal) state.Refusal {
	const maxLength = 400
	if refusal.Kind == confine.RefusedHost && !strings.Contains(refusal.Target, ":") {
		refusal.MissingHost += r.configuredPort(refusal.Target)
	}
	explained := r.site.Explain(refusal)
	// A host name is case-insensitive, so a secret inside one has been changed to lower case.
	for _, secret := range r.process.secretParts() {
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
func (r *refusalLog) configuredPort(name string) string {
	settings := strings.ToLower(strings.Join(slices.Concat(r.process.Argv, r.process.Env), " "))
	match := regexp.MustCompile(`[ /@=,]` + regexp.QuoteMeta(name) + `(:\d{1,5})\b`).FindStringSubmatch(settings)
	if match == nil || match[1] == ":80" || match[1] == ":443" {
		return ""
	}
	return match[1]
}
