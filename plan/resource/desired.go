package resource

import (
	"mcpm/guard/pins"
	"mcpm/plan/inventory"
	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Desired is the state that a stack and its lock call for. A saved plan stores only the fields that have a JSON
// name, and Catalogs is rebuilt from them. Observe and Diff must not rely on the other fields.
type Desired struct {
	Record state.Record `json:"record"`
	// Pins and Modules are nil if the plan must not touch the lock.
	Pins    pinning.Set `json:"pins"`
	Modules pinning.Set `json:"modules"`
	Skills  pinning.Set `json:"skills,omitempty"`
	// SkillFolders lists where the stack's clients look for skills, if a policy checks those folders for undeclared
	// skills.
	SkillFolders []inventory.SkillFolder `json:"skill_folders,omitempty"`
	// CaptureSpecs covers each server that can be asked for its tools, and Captures each server that has been asked.
	CaptureSpecs map[string]CaptureSpec `json:"recipes,omitempty"`
	Captures     pinning.Captures       `json:"captures"`
	// Frozen forbids asking a server for its tools.
	Frozen bool `json:"frozen,omitempty"`
	// Rules is nil if no policy is to be checked.
	Rules    *policy.Rules     `json:"rules"`
	Findings []finding.Finding `json:"findings,omitempty"`
	// EntryNames holds the entry_name of each server that has one.
	EntryNames map[string]string `json:"entry_names,omitempty"`

	// Catalogs holds the parsed tool definitions of Captures.
	Catalogs map[string]pins.Catalog `json:"-"`
	Stack    *stack.Stack            `json:"-"`
	// Declared lists every resource of the stack, even one that has no pin yet or is skipped on this machine.
	Declared []Instance `json:"-"`
	// Launches says how each server is started, for the clients' entries.
	Launches []Launch `json:"-"`
	// Destroying is true in a plan for "mcpm destroy".
	Destroying bool `json:"-"`
	// SkipEvidence limits the policy to its rule on unmanaged entries, which needs no network.
	SkipEvidence bool `json:"-"`
}

// Launch is a server's block, with the settings of its entry in the MCP registry filled in.
type Launch struct {
	stack.Server
	// DirectCommand starts the server without mcpm.
	DirectCommand []stack.Text
}

// ChecksPolicy reports whether the plan gathers evidence about its servers and checks the policy against it.
func (d Desired) ChecksPolicy() bool { return d.Rules != nil && !d.SkipEvidence }

// UpdateServer makes the same change to a server in the record and to the spec for capturing its tools.
func (d Desired) UpdateServer(name string, update func(*state.Server)) {
	if server, ok := d.Record.Servers[name]; ok {
		update(&server)
		d.Record.Servers[name] = server
	}
	if spec, ok := d.CaptureSpecs[name]; ok {
		update(&spec.Server)
		d.CaptureSpecs[name] = spec
	}
}

// WithPinsOf returns a copy that has only the pins of the selected resources.
func (d Desired) WithPinsOf(selected Selection) Desired {
	d.Pins = updateEntries(nil, d.Pins, addr.Server, selected)
	d.Skills = updateEntries(nil, d.Skills, addr.Skill, selected)
	return d
}

// SwitchedOff returns the set of resources that the stack or the user has switched off.
func (d Desired) SwitchedOff() map[addr.Address]bool {
	off := map[addr.Address]bool{}
	for _, instance := range d.Declared {
		if instance.Disabled {
			off[instance.Address] = true
		}
	}
	return off
}
