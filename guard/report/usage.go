package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"mcpm/guard/behaviour/ledger"
	"mcpm/guard/behaviour/tools"
	"mcpm/guard/pins"
)

// Totals sums up a set of calls.
type Totals struct {
	Calls        int64 `json:"calls"`
	Failed       int64 `json:"failed"`
	Refused      int64 `json:"refused"`
	Bytes        int64 `json:"bytes"`
	Tokens       int64 `json:"estimated_tokens"`
	Milliseconds int64 `json:"milliseconds"`
}

// ServerUse summarises how one server was used.
type ServerUse struct {
	Name string `json:"name"`
	Totals
	Days  []Day     `json:"days"`
	Tools []ToolUse `json:"tools"`
	// Unused names the tools that were offered to a model but never called. UnusedTokens estimates the tokens that their
	// definitions take up.
	Unused       []string `json:"unused_tools"`
	UnusedTokens int      `json:"unused_estimated_tokens"`
	// Read, Written and Hosts list the paths and hosts in the arguments of the server's successful calls.
	Read    []string `json:"read"`
	Written []string `json:"written"`
	Hosts   []string `json:"hosts"`
	// ReachedHosts lists the hosts that the sandbox allowed the server to reach, and RefusedHosts those that it refused.
	ReachedHosts []string `json:"reached"`
	RefusedHosts []string `json:"kept_from"`
	// UnknownWriters names the tools that may write, and that were called without an argument that says where.
	UnknownWriters []string `json:"unseen_writers"`
}

// Day counts the calls of one day in UTC.
type Day struct {
	Date  string `json:"date"`
	Calls int64  `json:"calls"`
}

// ToolUse summarises how one tool was used.
type ToolUse struct {
	Name string `json:"name"`
	Totals
	Reliability Reliability `json:"reliability"`
}

// Reliability says how often a tool has succeeded since its definition last changed. It says nothing about safety.
type Reliability struct {
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	// Mean estimates the success rate, as the mean of a Beta distribution with the prior Beta(1, 1).
	Mean  float64   `json:"mean"`
	Since time.Time `json:"since,omitzero"`
}

// Doubtful reports whether the tool has been called at least three times, and has failed more often than not.
func (r Reliability) Doubtful() bool { return r.Succeeded+r.Failed >= 3 && r.Mean < 0.5 }

const secondsPerDay = 24 * 60 * 60

type set map[string]struct{}

func (s set) add(items []string) {
	for _, item := range items {
		s[item] = struct{}{}
	}
}

func (s set) sorted() []string { return append([]string{}, slices.Sorted(maps.Keys(s))...) }

// serverTally accumulates one server's rows while the ledger is read.
type serverTally struct {
	name  string
	tools map[string]*toolTally
	// days counts the calls of each day, keyed by the days since the Unix epoch.
	days                                             map[int64]int64
	read, written, hosts, reachedHosts, refusedHosts set
	spikes                                           []Spike
	sessions                                         sessionTally
}

func newServerTally(name string) *serverTally {
	return &serverTally{
		name: name, tools: map[string]*toolTally{}, days: map[int64]int64{}, read: set{}, written: set{}, hosts: set{},
		reachedHosts: set{}, refusedHosts: set{},
	}
}

func (s *serverTally) tool(name string) *toolTally {
	if s.tools[name] == nil {
		s.tools[name] = &toolTally{ToolUse: ToolUse{Name: name}, server: s}
	}
	return s.tools[name]
}

func (s *serverTally) addConnection(row *ledger.Row) {
	if row.Outcome == ledger.OK {
		s.reachedHosts.add(row.Hosts)
	} else {
		s.refusedHosts.add(row.Hosts)
	}
}

// toolTally accumulates the calls of one tool.
type toolTally struct {
	ToolUse
	server *serverTally
	// pin identifies the definition that Reliability refers to.
	pin      string
	duration time.Duration
	// recent holds the estimated tokens of the last calls, to detect a spike.
	recent window
	// namedNoPath is true if a call of the tool succeeded without naming a path to write to.
	namedNoPath bool
}

func (t *toolTally) add(row *ledger.Row) {
	server := t.server
	t.Calls++
	t.Bytes += row.BytesIn + row.BytesOut
	t.Tokens += row.Tokens
	t.duration += row.Duration
	server.days[row.Time.Unix()/secondsPerDay]++
	if row.Outcome == ledger.Refused {
		t.Refused++
		return
	}
	if row.Pin != "" && row.Pin != t.pin {
		t.pin, t.Reliability = row.Pin, Reliability{Since: row.Time}
	}
	switch row.Outcome {
	case ledger.OK:
		t.Reliability.Succeeded++
		t.namedNoPath = t.namedNoPath || len(row.Written) == 0
		server.read.add(row.Read)
		server.written.add(row.Written)
		server.hosts.add(row.Hosts)
	case ledger.ToolError, ledger.ProtocolError:
		t.Failed, t.Reliability.Failed = t.Failed+1, t.Reliability.Failed+1
	default:
	}
	server.sessions.add(row)
	if usual, unusual := t.recent.add(row.Tokens); unusual {
		server.addSpike(Spike{
			Server: server.name, Tool: t.Name, Time: row.Time, Unit: "estimated tokens", Value: row.Tokens, Usual: usual,
		})
	}
}

// summary turns the tally into the server's part of the report. applied is zero for a server that is not in the stack.
func (s *serverTally) summary(applied Server) ServerUse {
	use := ServerUse{
		Name: s.name, Days: []Day{}, Tools: []ToolUse{}, Unused: []string{}, UnknownWriters: []string{},
		Read: s.read.sorted(), Written: s.written.sorted(), Hosts: s.hosts.sorted(), ReachedHosts: s.reachedHosts.sorted(),
		RefusedHosts: s.refusedHosts.sorted(),
	}
	for _, day := range slices.Sorted(maps.Keys(s.days)) {
		use.Days = append(use.Days, Day{time.Unix(day*secondsPerDay, 0).UTC().Format(time.DateOnly), s.days[day]})
	}
	for _, name := range slices.Sorted(maps.Keys(s.tools)) {
		tool, definitions := s.tools[name].ToolUse, applied.Catalog.Find(pins.Key{Kind: pins.Tool, Name: name})
		// Start the reliability afresh if the definition has changed since the last call.
		pin := s.tools[name].pin
		if pin != "" && len(definitions) > 0 &&
			!slices.ContainsFunc(definitions, func(d pins.Definition) bool { return ledger.ShortPin(d.Digest()) == pin }) {
			tool.Reliability = Reliability{}
		}
		reliability := tool.Reliability
		tool.Milliseconds = s.tools[name].duration.Milliseconds()
		tool.Reliability.Mean = float64(reliability.Succeeded+1) / float64(reliability.Succeeded+reliability.Failed+2)
		use.Tools = append(use.Tools, tool)
		use.Totals = Totals{
			use.Calls + tool.Calls, use.Failed + tool.Failed, use.Refused + tool.Refused, use.Bytes + tool.Bytes,
			use.Tokens + tool.Tokens, use.Milliseconds + tool.Milliseconds,
		}
		if s.tools[name].namedNoPath &&
			(len(definitions) == 0 || tools.EffectOf(definitions[0].Value()) != tools.ReadOnly) {
			use.UnknownWriters = append(use.UnknownWriters, name)
		}
	}
	slices.SortStableFunc(use.Tools, func(a, b ToolUse) int { return cmp.Compare(b.Calls, a.Calls) })
	for _, name := range applied.Catalog.Names(pins.Tool) {
		if s.tools[name] != nil || !applied.Settings.AllowsTool(name) {
			continue
		}
		use.Unused = append(use.Unused, name)
		if definitions := applied.Catalog.Find(pins.Key{Kind: pins.Tool, Name: name}); len(definitions) > 0 {
			use.UnusedTokens += definitions[0].Tokens()
		}
	}
	return use
}
