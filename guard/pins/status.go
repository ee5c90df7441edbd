package pins

// Kind is a type of definition that a server gives a client.
type Kind string

// The kinds of definition.
const (
	Tool         Kind = "tool"
	Prompt       Kind = "prompt"
	Instructions Kind = "instructions"
	// Page is an HTML page that a tool names, and that a client runs to show the tool's result.
	Page Kind = "page"
	// Skill is a skill that a server offers, and SkillFile is one of its files.
	Skill     Kind = "skill"
	SkillFile Kind = "skill file"
)

// Kinds lists the kinds in the order in which a client asks for them.
var Kinds = []Kind{Instructions, Tool, Prompt, Page, Skill, SkillFile}

// Status is the result of comparing a definition with its pin.
type Status int

// The possible statuses.
const (
	// Reviewed means that the definition matches the lock, so "mcpm plan" has already scanned it.
	Reviewed Status = iota
	// ReviewedWithPaths means that the definition matches one in the lock, once this machine's folders are filled in
	// where the lock has references to them. No review has seen those paths.
	ReviewedWithPaths
	// PinnedLocally means that the definition was pinned on this machine, at first use or by the user.
	PinnedLocally
	// Changed means that the definition differs from the pin for its name.
	Changed
	// New means that no pin has the definition's name.
	New
)
