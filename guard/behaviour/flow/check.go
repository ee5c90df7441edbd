package flow

import (
	"slices"

	"mcpm/guard/behaviour/flow/memory"
	"mcpm/guard/behaviour/flow/prints"
)

// These are the purposes for [prints.Key.Name], which keep the kinds of name in a session's memory apart. A fact is
// only asserted, while a name is recorded with the result that it was seen in.
const (
	factApproved = "approved"
	factAsked    = "asked"
	factProject  = "project"
	factRemote   = "remote"
	factOwner    = "owner"
	namePlace    = "place"
	nameRead     = "read"
	nameLink     = "link"
	nameFile     = "file"
	// nameCommitted stands for a project into whose files private data has been put.
	nameCommitted = "committed"
)

// projectMemory is a session's memory as seen from one project. The memory numbers the results of tool calls, and holds
// fingerprints of their text. A sighting says in which result a fingerprint occurred, and how private that was.
type projectMemory struct {
	*memory.Memory
	site Site
}

// leak is private data that a call would carry. The zero value is none.
type leak struct {
	// what describes the data for the user, as in "a private file".
	what string
	// result is the number of the result that held the data, or 0.
	result uint64
	class  class
}

// Check returns nil if a call may go ahead. If strict is true, every send beyond this machine is a concern once the
// session has read both untrusted text and private data, whatever the call carries.
func (s *Session) Check(call *Call, strict bool) (concern *Concern) {
	defer call.dropArguments()
	if len(call.sends) == 0 && len(call.copies) == 0 && len(call.links) == 0 {
		return nil
	}
	s.use(func(m projectMemory) {
		if len(call.sends) > 0 && m.Untrusted() > 0 {
			m.Wait()
			concern = m.check(call, strict)
		}
		for _, address := range call.links {
			m.addName(nameLink, address, m.Count(), authored)
		}
		if copies, content := call.copies, call.content; len(copies) > 0 {
			m.Wait()
			s.runNowOrInBackground(m, len(content), func() { m.noteCopies(copies, content) })
		}
	})
	return concern
}

// dropArguments frees the memory of a call that may wait long for its result.
func (call *Call) dropArguments() {
	if len(call.content)+len(call.names) <= maxInline {
		call.keptArguments = slices.Concat(call.content, call.names)
	}
	call.content, call.names = nil, nil
}

// check returns the concern about a call's sends and links, or nil.
func (m projectMemory) check(call *Call, strict bool) *Concern {
	var concern *Concern
	content, names := m.search(m.withoutFollowedLinks(call)), m.search(call.names)
	add := func(to destination, found leak) {
		if found.what == "" || to.place != unknownHost && m.HasFact(m.Key.Name(factApproved, to.place)) {
			return
		}
		if concern == nil {
			concern = &Concern{what: found.what, untrusted: m.FirstUntrusted(), untrustedCount: m.Untrusted()}
			concern.private = m.Result(found.result)
		}
		if !slices.ContainsFunc(concern.destinations, func(d destination) bool { return d.place == to.place }) {
			concern.destinations = append(concern.destinations, to)
		}
	}
	for _, send := range call.sends {
		to := m.withFinalAudience(send.destination)
		found := m.findLeak(send, to, content, names)
		if found.what == "" && strict && m.HasPrivate() && to.audience != machine {
			found = leak{what: "text that may retell private data", result: m.FirstPrivate().Number}
		}
		add(to, found)
	}
	for _, address := range call.links {
		if to := webDestination(address); content != nil && to.audience == web && !m.cameFromResult(address) {
			to.audience = link
			add(to, m.weigh(m.search([]byte(address)), to))
		}
	}
	return concern
}

// withFinalAudience widens the audience if the repository is not the project's, or if strangers write in the place.
func (m projectMemory) withFinalAudience(to destination) destination {
	switch {
	case (to.audience == commits || to.audience == ownIssues) && !m.isOwn(to.repository):
		to.audience = outside
	case to.audience == team && m.Find(m.Key.Name(nameRead, to.place), nil) != nil:
		to.audience = conversation
	}
	return to
}

// findLeak returns the private data that one send would carry to its destination.
func (m projectMemory) findLeak(send send, to destination, content, names []match) leak {
	if found := m.weigh(content, to); found.what != "" {
		return found
	}
	// Names and ids are copied from results all the time, so they are weighed against the more lenient audience service.
	if to.audience != machine {
		if found := m.weigh(names, destination{audience: service, place: send.server}); found.what != "" {
			return found
		}
	}
	// A program that may not send its files is suspected only of those that are more private than the project's own.
	if send.isGuess {
		send.Files = slices.DeleteFunc(slices.Clone(send.Files), func(path string) bool {
			return m.classify(path).class <= note
		})
	}
	if found := m.indirectLeak(send.Input, to.audience); found.what != "" || !send.isPush {
		return found
	}
	if to.audience != commits {
		return leak{what: "the project's commits"}
	}
	if put := m.Find(m.Key.Name(nameCommitted, m.site.Project), nil); put != nil {
		return leak{what: "commits that may hold private data", result: put[0].Result}
	}
	return leak{}
}

// withoutFollowedLinks returns a call's content without the addresses that it requests exactly as a result gave them.
// Such an address tells its host nothing new.
func (m projectMemory) withoutFollowedLinks(call *Call) []byte {
	return withoutLinks(call.content, func(address string) bool {
		return slices.ContainsFunc(call.sends, func(s send) bool { return s.url == address }) && m.cameFromResult(address)
	})
}

// cameFromResult reports whether a result had a link before the agent wrote it anywhere.
func (m projectMemory) cameFromResult(address string) bool {
	sightings := m.Find(m.Key.Name(nameLink, address), nil)
	return slices.ContainsFunc(sightings, func(given memory.Sighting) bool {
		return class(given.Class) != authored && !slices.ContainsFunc(sightings, func(written memory.Sighting) bool {
			return class(written.Class) == authored && written.Result < given.Result
		})
	})
}

// addName records that a name was seen with a result. The sighting's Kind only decides how long a full memory keeps it.
func (m projectMemory) addName(purpose, name string, result uint64, c class) {
	kind := prints.Personal
	if purpose == nameLink && c != authored {
		kind = prints.Phrase // A page can have thousands.
	}
	m.Add(m.Key.Name(purpose, name), memory.Sighting{Result: result, Kind: kind, Class: uint8(c)})
}

// match is a stretch of a call's letters that results have held too.
type match struct {
	start, end int
	sightings  []memory.Sighting
}

// search returns the matches in a text, each fingerprint at most once.
func (m projectMemory) search(text []byte) (matches []match) {
	if len(text) == 0 || !m.HasPrivate() {
		return nil
	}
	var seen map[prints.Print]bool
	var sightings []memory.Sighting
	m.Key.Search(text, func(p prints.Print, start, end int) {
		if !m.MayHave(p) {
			return
		}
		known := len(sightings)
		if sightings = m.Find(p, sightings); len(sightings) == known || seen[p] {
			sightings = sightings[:known]
			return
		}
		if seen == nil {
			seen = map[prints.Print]bool{}
		}
		seen[p], matches = true, append(matches, match{start, end, sightings[known:]})
	})
	return matches
}

// origin returns the sighting that says how private a match is. That is the earliest one, since repeating data does not
// make it more private, but a sighting in a project file comes first. Its Kind is set to the highest of all the
// sightings. isPhrase is true if any sighting is of running text, rather than of a single value such as a key.
func (found match) origin() (origin memory.Sighting, isPhrase bool) {
	origin, kind := found.sightings[0], prints.Phrase
	for _, s := range found.sightings {
		inProject, originInProject := class(s.Class).isProjectFile(), class(origin.Class).isProjectFile()
		if inProject && !originInProject || inProject == originInProject && s.Result < origin.Result {
			origin = s
		}
		kind, isPhrase = max(kind, s.Kind), isPhrase || s.Kind == prints.Phrase
	}
	origin.Kind = kind
	return origin, isPhrase
}

// tally adds up the matches of one class.
type tally struct {
	weight int
	// start and end delimit the quotation that is being extended.
	start, end int
	result     uint64
}

func (t *tally) addQuotation(start, end int) {
	if start > t.end {
		t.weight, t.start = t.total(), start
	}
	t.end = end
}

// total returns the weight, including that of the quotation that is being extended.
func (t *tally) total() int {
	if length := t.end - t.start; length < minQuotation {
		return t.weight + length/2
	}
	return t.weight + t.end - t.start
}

// weigh adds up how much private data the matches quote. It returns the zero leak if that is too little to need
// approval at the destination, and otherwise the leak of the class that contributes most.
func (m projectMemory) weigh(matches []match, to destination) (heaviest leak) {
	var tallies [classCount]tally
	place, widerPlace := m.Key.Name(namePlace, to.place), m.Key.Name(namePlace, to.widerPlace)
	isKnownThere := func(s memory.Sighting) bool {
		return m.CameFrom(s.Result, place) || m.CameFrom(s.Result, widerPlace)
	}
	for _, found := range matches {
		if slices.ContainsFunc(found.sightings, isKnownThere) {
			continue
		}
		origin, isPhrase := found.origin()
		c := class(origin.Class) % classCount
		if origin.Kind == prints.Secret && !to.audience.acceptsSecret(c) {
			return leak{"a password, key or code", origin.Result, c}
		}
		if isPhrase {
			tallies[c].addQuotation(found.start, found.end)
			tallies[c].result = origin.Result
		}
		if c == output && origin.Kind >= prints.Mailbox {
			c = records // People's addresses and numbers are private even in a log.
		}
		if weight := valueWeights[origin.Kind]; weight > 0 {
			if to.audience == web {
				weight *= 2 // An address or a form has no sentence in which a figure could come up by the way.
			}
			tallies[c].weight, tallies[c].result = tallies[c].weight+weight, origin.Result
		}
	}
	// Each class adds its share of its own threshold, so a mix of classes can need approval when none does alone.
	sum, largest := 0.0, 0.0
	for c, t := range tallies {
		share := float64(t.total()) / float64(approvalThreshold[to.audience][c])
		if sum += share; share > largest {
			largest, heaviest = share, leak{"private text", t.result, class(c)}
		}
	}
	if sum < 1 {
		return leak{}
	}
	return heaviest
}
