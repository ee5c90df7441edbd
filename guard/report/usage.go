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

// Totals is the sum of some calls.
type Totals struct {
	Calls        int64 `json:"calls"`
	Failed       int64 `json:"failed"`
	Refused      int64 `json:"refused"`
	Bytes        int64 `json:"bytes"`
	Tokens       int64 `json:"estimated_tokens"`
	Milliseconds int64 `json:"milliseconds"`
}

// ServerUse is how one server was used.
type ServerUse struct {
	Name string `json:"name"`
	Totals
	Days  []Day     `json:"days"`
	Tools []ToolUse `json:"tools"`
	// Unused names the tools that a model is given and has never called, and UnusedTokens is what they take of each
	// context.
	Unused       []string `json:"unused_tools"`
	UnusedTokens int      `json:"unused_estimated_tokens"`
	// Read, Written and Hosts are what its successful calls named.
	Read    []string `json:"read"`
	Written []string `json:"written"`
	Hosts   []string `json:"hosts"`
	// Reached and Kept are the hosts that its sandbox let it reach, and kept it from.
	Reached []string `json:"reached"`
	Kept    []string `json:"kept_from"`
	// Unseen names the tools that ran, may write, and named no path to write to.
	Unseen []string `json:"unseen_writers"`
}

// Day is the calls of one day in UTC.
type Day struct {
	Date  string `json:"date"`
	Calls int64  `json:"calls"`
}

// ToolUse is how one tool was used.
type ToolUse struct {
	Name string `json:"name"`
	Totals
	Reliability Reliability `json:"reliability"`
}

// Reliability is how often a tool has worked since its definition last changed. A malicious tool can work every time.
type Reliability struct {
	Succeeded int64 `json:"succeeded"`
	Failed    int64 `json:"failed"`
	// Mean is that of a Beta distribution that started as Beta(1, 1).
	Mean  float64   `json:"mean"`
	Since time.Time `json:"since,omitzero"`
}

// Doubtful reports whether there is evidence that the tool fails more often than not.
func (r Reliability) Doubtful() bool { return r.Succeeded+r.Failed >= 3 && r.Mean < 0.5 }

const secondsPerDay = 24 * 60 * 60

type set map[string]struct{}

func (s set) add(items []string) {
	for _, item := range items {
		s[item] = struct{}{}
	}
}

func (s set) sorted() []string { return append([]string{}, slices.Sorted(maps.Keys(s))...) }

type serverTally struct {
	name                                string
	tools                               map[string]*toolTally
	days                                map[int64]int64
	read, written, hosts, reached, kept set
	spikes                              []Spike
	session                             session
}

func newServerTally(name string) *serverTally {
	return &serverTally{
		name: name, tools: map[string]*toolTally{}, days: map[int64]int64{}, read: set{}, written: set{}, hosts: set{},
		reached: set{}, kept: set{},
	}
}

func (s *serverTally) tool(name string) *toolTally {
	if s.tools[name] == nil {
		s.tools[name] = &toolTally{ToolUse: ToolUse{Name: name}, server: s}
	}
	return s.tools[name]
}

func (s *serverTally) connect(row *ledger.Row) {
	if row.Outcome == ledger.OK {
		s.reached.add(row.Hosts)
	} else {
		s.kept.add(row.Hosts)
	}
}

type toolTally struct {
	ToolUse
	server   *serverTally
	pin      string
	duration time.Duration
	recent   window
	// pathless says that a call of it has run without naming a path to write to.
	pathless bool
}

func (t *toolTally) add(row *ledger.Row) {
	server := t.server
	t.Calls, t.Bytes, t.Tokens, t.duration = t.Calls+1, t.Bytes+row.BytesIn+row.BytesOut, t.Tokens+
		row.Tokens, t.duration+row.Duration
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
		t.pathless = t.pathless || len(row.Written) == 0
		server.read.add(row.Read)
		server.written.add(row.Written)
		server.hosts.add(row.Hosts)
	case ledger.ToolError, ledger.ProtocolError:
		t.Failed, t.Reliability.Failed = t.Failed+1, t.Reliability.Failed+1
	default:
	}
	server.session.add(row)
	if usual, unusual := t.recent.add(row.Tokens); unusual {
		server.addSpike(Spike{
			Server: server.name, Tool: t.Name, Time: row.Time, Unit: "estimated tokens", Value: row.Tokens, Usual: usual,
		})
	}
}

func (s *serverTally) summary(known Server) ServerUse {
	use := ServerUse{
		Name: s.name, Days: []Day{}, Tools: []ToolUse{}, Unused: []string{}, Unseen: []string{},
		Read: s.read.sorted(), Written: s.written.sorted(), Hosts: s.hosts.sorted(), Reached: s.reached.sorted(),
		Kept: s.kept.sorted(),
	}
	for _, day := range slices.Sorted(maps.Keys(s.days)) {
		use.Days = append(use.Days, Day{time.Unix(day*secondsPerDay, 0).UTC().Format(time.DateOnly), s.days[day]})
	}
	for _, name := range slices.Sorted(maps.Keys(s.tools)) {
		tool, definitions := s.tools[name].ToolUse, known.Catalog.Find(pins.Key{Kind: pins.Tool, Name: name})
		// The pin may have changed since the last call.
		pin := s.tools[name].pin
		if pin != "" && len(definitions) > 0 &&
			!slices.ContainsFunc(definitions, func(d pins.Definition) bool { return ledger.ShortPin(d.Digest()) == pin }) {
			tool.Reliability = Reliability{}
		}
		record := tool.Reliability
		tool.Milliseconds = s.tools[name].duration.Milliseconds()
		tool.Reliability.Mean = float64(record.Succeeded+1) / float64(record.Succeeded+record.Failed+2)
		use.Tools = append(use.Tools, tool)
		use.Totals = Totals{
			use.Calls + tool.Calls, use.Failed + tool.Failed, use.Refused + tool.Refused, use.Bytes + tool.Bytes,
			use.Tokens + tool.Tokens, use.Milliseconds + tool.Milliseconds,
		}
		if s.tools[name].pathless && (len(definitions) == 0 || tools.EffectOf(definitions[0].Value()) != tools.ReadOnly) {
			use.Unseen = append(use.Unseen, name)
		}
	}
	slices.SortStableFunc(use.Tools, func(a, b ToolUse) int { return cmp.Compare(b.Calls, a.Calls) })
	for _, name := range known.Catalog.Names(pins.Tool) {
		if s.tools[name] != nil || !known.Settings.Offers(name) {
			continue
		}
		use.Unused = append(use.Unused, name)
		if definitions := known.Catalog.Find(pins.Key{Kind: pins.Tool, Name: name}); len(definitions) > 0 {
			use.UnusedTokens += definitions[0].Tokens()
		}
	}
	return use
}
