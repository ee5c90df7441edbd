package pins

import (
	"maps"
	"slices"
	"sync"

	"mcpm/guard/frame"
)

// Store keeps a [Memory] for all the relays of one server.
type Store interface {
	Load() (Memory, error)
	// Update calls change under a lock, and saves the result if it says so.
	Update(change func(*Memory) bool) error
}

// Checker judges what one server defines at run time.
type Checker struct {
	// Reviewed is nil for a server that was not captured, all of which is pinned at first use.
	Reviewed *Catalog
	// Basis identifies the capture, or what the server is started from if there is none.
	Basis string
	// Settings identifies the user's settings that the capture did not have, if there are any.
	// What the server lists with them is pinned at their first use.
	Settings string
	// Adopted says that the user ran the server before mcpm did. Their token, home or network may give it tools
	// that the capture lacks, so with its first capture, what it lists is pinned at first use.
	Adopted bool
	// Store is nil to remember for this session only.
	Store Store
	// Redact takes credentials out of a definition before it is stored.
	Redact func(frame.Value) frame.Value
	// Failed is told if the store cannot be used.
	Failed func(error)
	// Advice says how to see and accept a change.
	Advice string

	mutex  sync.Mutex
	memory Memory
}

// Open reads what this machine remembers.
func (l *Checker) Open() (err error) {
	if l.Store != nil {
		l.memory, err = l.Store.Load()
	}
	l.memory = l.memory.On(l.Basis)
	return err
}

// Remedy returns the advice.
func (l *Checker) Remedy() string { return l.Advice }

// Expects reports whether there are pins to hold definitions of a kind to.
func (l *Checker) Expects(kind Kind) bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.Reviewed != nil || l.memory.settled(kind)
}

// Revision changes when the user accepts something.
func (l *Checker) Revision() int {
	if l.Store == nil {
		return 0
	}
	memory, _ := l.Store.Load() // What cannot be read accepts nothing.
	return memory.On(l.Basis).Acceptances
}

// Judge compares one page of definitions with their pins, pins those whose
// first use this is, and notes the ones that are held back.
func (l *Checker) Judge(kind Kind, written [][]byte, more bool) []Standing {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	page := page{ledger: l, kind: kind, more: more}
	for _, value := range written {
		definition, err := Define(kind, value)
		if err != nil {
			definition = Definition{}
		}
		page.definitions = append(page.definitions, definition)
	}
	// Nearly always all is as pinned, and the disk is not touched.
	trial := l.memory
	standings, changed := page.judge(&trial)
	if (changed || slices.Contains(standings, Changed) || slices.Contains(standings, New)) && l.Store != nil {
		err := l.Store.Update(func(stored *Memory) bool {
			*stored = stored.On(l.Basis)
			standings, changed = page.judge(stored)
			trial = *stored
			return changed
		})
		if err != nil {
			l.Failed(err)
		}
	}
	l.memory = trial
	return standings
}

type page struct {
	ledger      *Checker
	kind        Kind
	definitions []Definition
	more        bool
}

// judge replaces the memory's lists rather than altering them, so that a copy of it can be tried first.
func (p page) judge(memory *Memory) (standings []Standing, changed bool) {
	digests, named := map[string]bool{}, map[Key]bool{}
	for _, seen := range memory.Pinned {
		digests[seen.Digest], named[seen.Key] = true, true
	}
	reviewed, firstUse := p.ledger.Reviewed, p.ledger.Reviewed == nil && !memory.settled(p.kind)
	if reviewed == nil {
		reviewed = &Catalog{}
	}
	choice := p.ledger.choice(*memory)
	newSettings := memory.lacks(choice, p.kind)
	pinned, listed := slices.Clip(memory.Pinned), map[Key]bool{}
	var held []Seen
	for _, definition := range p.definitions {
		standing := New
		switch captured := reviewed.Find(definition.Key); {
		case definition.JSON == "":
			standings = append(standings, Changed)
			continue
		case slices.Contains(captured, definition):
			standing = Reviewed
		case digests[definition.Digest()]:
			standing = Known
		case (len(captured) > 0 || named[definition.Key]) && !newSettings:
			standing = Changed
		case firstUse || newSettings || reviewed.Varies(definition.Key):
			standing, pinned = Known, append(pinned, p.ledger.seen(definition))
			digests[definition.Digest()], named[definition.Key] = true, true
		}
		if (standing == Changed || standing == New) && len(held) < maxHeld {
			held = append(held, p.ledger.seen(definition))
		}
		standings, listed[definition.Key] = append(standings, standing), true
	}
	changed = p.remember(memory, pinned, held, listed, firstUse)
	settled := p.settle(memory, choice)
	return standings, changed || settled
}

// choice names what the server runs with that its capture did not have; "" if there is nothing.
func (l *Checker) choice(memory Memory) string {
	if l.Settings == "" && l.Adopted && !memory.Rebased {
		return "adopted"
	}
	return l.Settings
}

// settle ends the first use of a choice with the last page of a list, and reports whether it has.
func (p page) settle(memory *Memory, choice string) bool {
	if p.more || len(p.definitions) == 0 || !memory.lacks(choice, p.kind) {
		return false
	}
	settings := map[string][]Kind{}
	maps.Copy(settings, memory.Settings)
	settings[choice] = append(slices.Clip(settings[choice]), p.kind)
	memory.Settings = settings
	return true
}

// remember puts what a page has shown into the memory. What is held replaces what was held under the names listed.
func (p page) remember(memory *Memory, pinned, held []Seen, listed map[Key]bool, firstUse bool) (changed bool) {
	held = append(slices.DeleteFunc(slices.Clone(memory.Held), func(seen Seen) bool { return listed[seen.Key] }), held...)
	held = held[max(0, len(held)-maxHeld):]
	// A list that is empty at first, as before a sign-in, is no first use.
	settles := firstUse && !p.more && slices.ContainsFunc(pinned, func(seen Seen) bool { return seen.Kind == p.kind })
	if settles {
		memory.Settled = append(slices.Clip(memory.Settled), p.kind)
	}
	changed = settles || len(pinned) > len(memory.Pinned) || !slices.Equal(held, memory.Held)
	memory.Pinned, memory.Held = pinned, held
	return changed
}

// settled takes instructions that appear only after the tools were pinned for a change.
func (m Memory) settled(kind Kind) bool { return covers(m.Settled, kind) }

func covers(settled []Kind, kind Kind) bool {
	return slices.Contains(settled, kind) || kind == Instructions && slices.Contains(settled, Tool)
}

// lacks reports whether a kind is yet to be pinned under a choice of settings.
func (m Memory) lacks(settings string, kind Kind) bool {
	settled, known := m.Settings[settings]
	return settings != "" && (known || len(m.Settings) < maxSettings) && !covers(settled, kind)
}

func (l *Checker) seen(definition Definition) Seen {
	seen := Seen{Definition: definition, Digest: definition.Digest()}
	if len(seen.JSON) > maxShown {
		seen.JSON = `"(too long to keep and show)"`
	}
	seen.JSON = string(l.Redact(seen.Value()))
	return seen
}
