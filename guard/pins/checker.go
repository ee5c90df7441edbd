package pins

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"mcpm/guard/frame"
)

// Store shares a [Memory] between all the relays of one server.
type Store interface {
	Load() (Memory, error)
	// Update calls change under a file lock, and saves the result if change returns true.
	Update(change func(*Memory) bool) error
}

// Checker compares the definitions that a server gives at run time with their pins.
type Checker struct {
	// Reviewed holds the definitions that mcpm captured from the server for the lock. If it is nil, all the server's
	// definitions are pinned at first use.
	Reviewed *Catalog
	// Basis identifies the reviewed definitions or, if there are none, the server's package. Stored pins with another
	// basis are discarded.
	Basis string
	// Settings identifies the user's settings that the server did not have during the capture, if any. Definitions
	// that the server lists with these settings are pinned at first use.
	Settings string
	// Adopted is true if the user ran the server before mcpm managed it. The user's token, home folder or network may
	// enable tools that Reviewed lacks, so the server's definitions are pinned at first use until mcpm captures them
	// again.
	Adopted bool
	// Paths holds the folders that the references in a pin stand for.
	Paths Paths
	// Store may be nil, in which case pins last only for this session.
	Store Store
	// Redact removes credentials from a definition before it is stored.
	Redact func(frame.Value) frame.Value
	// OnError is called if the store cannot be updated.
	OnError func(error)
	// Advice tells the user how to review and accept a change.
	Advice string

	mutex sync.Mutex
	// memory is the latest copy of this machine's pins.
	memory Memory
	// pages holds the addresses of the HTML pages that the server's tools name to show their results.
	pages map[string]bool
	// skillFiles holds the addresses of the files of the server's skills, and of their folders.
	skillFiles map[string]bool
}

// Open loads this machine's pins from the store.
func (c *Checker) Open() (err error) {
	if c.Store != nil {
		c.memory, err = c.Store.Load()
	}
	c.memory = c.memory.ForBasis(c.Basis)
	// A client that has cached the tools reads a page without listing them first.
	c.pages, c.skillFiles = map[string]bool{}, map[string]bool{}
	for _, definition := range cmp.Or(c.Reviewed, &Catalog{}).Definitions {
		c.rememberPages(definition)
		c.rememberSkill(definition)
	}
	for _, stored := range c.memory.Pinned {
		c.rememberPages(stored.Definition)
		c.rememberSkill(stored.Definition)
	}
	return err
}

// Remedy returns c.Advice.
func (c *Checker) Remedy() string { return c.Advice }

// Expects reports whether there are pins to compare definitions of a kind with.
func (c *Checker) Expects(kind Kind) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.Reviewed != nil || c.memory.isPinned(kind)
}

// Revision returns a number that changes whenever the user accepts a change.
func (c *Checker) Revision() int {
	if c.Store == nil {
		return 0
	}
	memory, _ := c.Store.Load() // An unreadable store counts as having no acceptances.
	return memory.ForBasis(c.Basis).Acceptances
}

// Check compares one batch of a list with the pins. It pins the definitions that are seen for the first time, if that
// is allowed, and records those that must be withheld. hasMore is true if further batches follow. A [Page] or a
// [SkillFile] must be checked on its own.
func (c *Checker) Check(kind Kind, values [][]byte, hasMore bool) []Status {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	reply := batch{checker: c, kind: kind, hasMore: hasMore}
	for _, value := range values {
		definition, err := Define(kind, value)
		if err != nil {
			definition = Definition{}
		}
		reply.definitions = append(reply.definitions, definition)
		c.rememberPages(definition)
		c.rememberSkill(definition)
		if kind == Page || kind == SkillFile {
			// Pages and files are read one at a time, so each is treated as a kind of its own, with its own first use.
			reply.kind, reply.isSingle = Kind(definition.String()), true
		}
	}
	// Try a copy in memory first. Usually everything matches, and the store need not be touched.
	updated := c.memory
	statuses, changed := reply.compare(&updated)
	if (changed || slices.Contains(statuses, Changed) || slices.Contains(statuses, New)) && c.Store != nil {
		err := c.Store.Update(func(stored *Memory) bool {
			*stored = stored.ForBasis(c.Basis)
			statuses, changed = reply.compare(stored)
			updated = *stored
			return changed
		})
		if err != nil {
			c.OnError(err)
		}
	}
	c.memory = updated
	return statuses
}

// batch holds the definitions from one reply of a server, which are being compared with the pins. A definition that
// could not be read is zero.
type batch struct {
	checker     *Checker
	kind        Kind
	definitions []Definition
	// hasMore is true if the list continues in another reply.
	hasMore bool
	// isSingle is true for a page or a skill's file, which is read and pinned on its own.
	isSingle bool
}

// compare returns the status of each definition in the batch, and updates memory. It replaces the slices in memory
// instead of modifying them, so memory may be a shallow copy.
func (b batch) compare(memory *Memory) (statuses []Status, changed bool) {
	digests, pinnedKeys := map[string]bool{}, map[Key]bool{}
	for _, stored := range memory.Pinned {
		digests[stored.Digest], pinnedKeys[stored.Key] = true, true
	}
	reviewed := cmp.Or(b.checker.Reviewed, &Catalog{})
	firstUse := b.isFirstUse(*memory)
	settingsKey := b.checker.settingsKey(*memory)
	newSettings := memory.awaitsFirstUse(settingsKey, b.kind)
	pinned, listed := slices.Clip(memory.Pinned), map[Key]bool{}
	var withheld []StoredDefinition
	for _, definition := range b.definitions {
		status := New
		switch match := reviewed.match(definition, b.checker.Paths); {
		// A definition that could not be read matches no pin.
		case definition.JSON == "":
			statuses = append(statuses, Changed)
			continue
		case match != Changed:
			status = match
		case digests[definition.Digest()] || b.checker.hasPinnedTemplate(*memory, definition):
			status = PinnedLocally
		case (len(reviewed.Find(definition.Key)) > 0 || pinnedKeys[definition.Key]) && !newSettings:
			status = Changed
		case firstUse || newSettings || reviewed.Varies(definition.Key):
			status, pinned = PinnedLocally, append(pinned, b.checker.toStored(definition))
			digests[definition.Digest()], pinnedKeys[definition.Key] = true, true
		}
		if (status == Changed || status == New) && len(withheld) < maxWithheld {
			withheld = append(withheld, b.checker.toStored(definition))
		}
		statuses, listed[definition.Key] = append(statuses, status), true
	}
	changed = b.remember(memory, pinned, withheld, listed, firstUse)
	settled := b.finishFirstUse(memory, settingsKey)
	return statuses, changed || settled
}

// isFirstUse reports whether a definition that has no pin may be pinned now.
func (b batch) isFirstUse(memory Memory) bool {
	return b.isSingle || b.checker.Reviewed == nil && !memory.isPinned(b.kind)
}

// settingsKey names the settings that the server runs with but its capture did not have, or returns "" if there are
// none.
func (c *Checker) settingsKey(memory Memory) string {
	if c.Settings == "" && c.Adopted && !memory.Rebased {
		return "adopted"
	}
	return c.Settings
}

// finishFirstUse marks a kind as pinned under the settings, once the last batch of its list has been seen. It
// reports whether it changed memory.
func (b batch) finishFirstUse(memory *Memory, settingsKey string) bool {
	if b.hasMore || len(b.definitions) == 0 || !memory.awaitsFirstUse(settingsKey, b.kind) {
		return false
	}
	settings := map[string][]Kind{}
	maps.Copy(settings, memory.Settings)
	settings[settingsKey] = append(slices.Clip(settings[settingsKey]), b.kind)
	memory.Settings = settings
	return true
}

// remember stores a batch's new pins and withheld definitions in memory, and reports whether memory changed. Earlier
// withheld definitions are dropped if the batch lists their names again. pinned holds the earlier pins too, and listed
// holds the name of each definition in the batch.
func (b batch) remember(
	memory *Memory, pinned, withheld []StoredDefinition, listed map[Key]bool, firstUse bool,
) (changed bool) {
	withheld = append(slices.DeleteFunc(slices.Clone(memory.Withheld), func(stored StoredDefinition) bool {
		return listed[stored.Key]
	}), withheld...)
	withheld = withheld[max(0, len(withheld)-maxWithheld):]
	// An empty list, which a server may give before sign-in, must not count as the first use.
	endsFirstUse := firstUse && !b.hasMore &&
		slices.ContainsFunc(pinned, func(stored StoredDefinition) bool { return stored.Kind == b.kind })
	if endsFirstUse {
		memory.Settled = append(slices.Clip(memory.Settled), b.kind)
	}
	changed = endsFirstUse || len(pinned) > len(memory.Pinned) || !slices.Equal(withheld, memory.Withheld)
	memory.Pinned, memory.Withheld = pinned, withheld
	return changed
}

// isPinned reports whether a kind has been pinned at first use. Once the tools are pinned, the instructions count as
// pinned too, so instructions that appear later are a change.
func (m Memory) isPinned(kind Kind) bool { return includesKind(m.Settled, kind) }

// includesKind reports whether a kind is among the settled kinds. Instructions count as settled once the tools are.
func includesKind(settled []Kind, kind Kind) bool {
	return slices.Contains(settled, kind) || kind == Instructions && slices.Contains(settled, Tool)
}

// awaitsFirstUse reports whether a kind has yet to be pinned under the given settings.
func (m Memory) awaitsFirstUse(settings string, kind Kind) bool {
	settled, known := m.Settings[settings]
	return settings != "" && (known || len(m.Settings) < maxSettings) && !includesKind(settled, kind)
}

// toStored returns the redacted form of a definition, with the digest of the original.
func (c *Checker) toStored(definition Definition) StoredDefinition {
	stored := StoredDefinition{
		Definition: definition, Digest: definition.Digest(), TemplateDigest: c.templateDigest(definition),
	}
	if len(stored.JSON) > maxStoredSize {
		stored.JSON = `"(too long to keep and show)"`
	}
	stored.JSON = string(c.Redact(stored.Value()))
	// The user is shown the template, so that a diff against the lock has only the real changes.
	if template, ok := c.Paths.withoutNames().Template(stored.Definition); ok {
		stored.Definition = template
	}
	return stored
}

// hasPinnedTemplate reports whether this machine has pinned a definition that differs only in the folders that it
// mentions.
func (c *Checker) hasPinnedTemplate(memory Memory, definition Definition) bool {
	return slices.ContainsFunc(memory.Pinned, func(stored StoredDefinition) bool {
		return stored.Key == definition.Key && stored.TemplateDigest != "" &&
			stored.TemplateDigest == c.templateDigest(definition)
	})
}

// templateDigest returns the digest of a definition's template, or "" if the definition mentions no folder.
func (c *Checker) templateDigest(definition Definition) string {
	if template, ok := c.Paths.withoutNames().Template(definition); ok && HasPathRef(template) {
		return template.Digest()
	}
	return ""
}
