package stack

import (
	"slices"
	"time"

	"mcpm/spec/finding"
	"mcpm/spec/guarding"
)

// Policy says which risks make a plan fail. Without a policy they are warnings.
type Policy struct {
	// MinReleaseAge is nil if it is not set. Zero also turns off the warning about new releases.
	MinReleaseAge *time.Duration `json:"min_release_age,omitempty"`
	// MinTrustScore is the lowest trust score, from 0 to 100, that a package may have.
	MinTrustScore int `json:"min_trust_score,omitempty"`
	// BlockOnScoreDrop refuses a new version whose trust score is lower than the locked version's.
	BlockOnScoreDrop bool `json:"block_on_score_drop,omitempty"`
	// InstallScripts is the reaction to a package that has scripts to run when it is installed.
	InstallScripts Reaction `json:"install_scripts,omitempty"`
	// These refuse a server without a verified builder, without a sandbox, or without a guard.
	RequireProvenance bool `json:"require_provenance,omitempty"`
	RequireConfine    bool `json:"require_confine,omitempty"`
	RequireGuard      bool `json:"require_guard,omitempty"`
	// Advisories is empty if it is not set, which has the same effect as [Required].
	Advisories Requirement `json:"advisories,omitempty"`
	// AllowedSources holds patterns. Nil allows every source, and an empty list allows none.
	AllowedSources []string `json:"allowed_sources"`
	// Unmanaged is the reaction to entries in the clients' files that mcpm did not write. Empty means [Ignore].
	Unmanaged Reaction `json:"unmanaged,omitempty"`
	// UnmanagedCovers extends Unmanaged to skills, plugins or both.
	UnmanagedCovers []Coverage `json:"unmanaged_covers,omitempty"`
	// Approved holds patterns for the names of the unmanaged servers that are allowed. A skill is written skill.NAME.
	Approved []string `json:"approved,omitempty"`
	// ModuleKeys holds public keys in PEM. If there are any, each module from a registry must be signed by one of them.
	ModuleKeys []string `json:"module_keys,omitempty"`
	// Waivable lists the rules that a stack may waive. It is used only in an [InheritedPolicy].
	Waivable []finding.Rule `json:"waivable,omitempty"`
}

// Coverage names something besides the entries in the clients' files to which [Policy.Unmanaged] can apply.
type Coverage string

const (
	// CoverSkills stands for the skills in the clients' folders.
	CoverSkills Coverage = "skills"
	// CoverPlugins stands for the servers that plugins, extensions and installed bundles bring.
	CoverPlugins Coverage = "plugins"
	// CoverPluginSkills stands for the skills that plugins and extensions bring.
	CoverPluginSkills Coverage = "plugin-skills"
)

// Covers reports whether [Policy.Unmanaged] also applies to the given skills or plugins.
func (p Policy) Covers(kind Coverage) bool { return slices.Contains(p.UnmanagedCovers, kind) }

// Requirement says whether a check must succeed before a new pin is used.
type Requirement string

// These are the values of [Requirement].
const (
	Required Requirement = "required"
	Optional Requirement = "optional"
)

// Reaction is a policy's response to a risk.
type Reaction string

// These are the reactions.
const (
	Ignore Reaction = "ignore"
	Warn   Reaction = "warn"
	Refuse Reaction = "error"
	// Remove is valid only for unmanaged entries.
	Remove Reaction = "remove"
)

// Strictness returns a number that is higher for a stricter reaction. An empty reaction counts as fallback. [Refuse]
// and [Remove] are equally strict.
func (r Reaction) Strictness(fallback Reaction) int {
	if r == "" {
		r = fallback
	}
	if rank := slices.Index([]Reaction{Ignore, Warn}, r); rank >= 0 {
		return rank
	}
	return 2
}

// InheritedPolicy is the policy of a module or of the machine. A stack must satisfy it as well as its own policy.
type InheritedPolicy struct {
	// From is the module's address, or the path of the machine's policy file.
	From    string `json:"from"`
	Machine bool   `json:"machine,omitempty"`
	Policy  Policy `json:"policy"`
}

// TightenedBy returns p with the inherited policy's settings for advisories and unmanaged entries merged in.
//
// The inherited setting for advisories applies if it is [Required] or if p has none.
//
// The stricter reaction to unmanaged entries wins, together with its approved names. If both reactions are
// [Ignore], the approved names are joined. If they are otherwise equally strict, a name must be approved by both
// policies, and [Remove] wins over [Refuse].
func (p Policy) TightenedBy(inherited Policy) Policy {
	ours, theirs := p.Unmanaged.Strictness(Ignore), inherited.Unmanaged.Strictness(Ignore)
	// The administrator of a network without OSV can make advisories optional once, for every stack.
	if p.Advisories == "" || inherited.Advisories == Required {
		p.Advisories = inherited.Advisories
	}
	switch {
	case theirs > ours:
		p.Unmanaged, p.Approved = inherited.Unmanaged, inherited.Approved
	case theirs == ours:
		approved := slices.DeleteFunc(slices.Concat(p.Approved, inherited.Approved), func(name string) bool {
			return ours > Ignore.Strictness(Ignore) &&
				(!guarding.Patterns(p.Approved).Match(name) || !guarding.Patterns(inherited.Approved).Match(name))
		})
		slices.Sort(approved)
		if inherited.Unmanaged == Remove {
			p.Unmanaged = Remove
		}
		p.Approved = slices.Compact(approved)
	}
	return p
}

// Inherit adds inherited policies to the stack, and tightens the stack's own policy to match.
func (s *Stack) Inherit(policies ...InheritedPolicy) {
	for _, inherited := range policies {
		s.InheritedPolicies, s.Policy = append(s.InheritedPolicies, inherited), s.Policy.TightenedBy(inherited.Policy)
	}
}

// RequiresConfine reports whether the stack's policy, or one that it inherits, refuses a server without a sandbox.
func (s *Stack) RequiresConfine() bool {
	return s.Policy.RequireConfine || slices.ContainsFunc(s.InheritedPolicies,
		func(inherited InheritedPolicy) bool { return inherited.Policy.RequireConfine })
}
