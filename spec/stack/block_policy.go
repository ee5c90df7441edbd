package stack

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/finding"
)

// Policy turns risks, which are otherwise warnings, into refusals.
type Policy struct {
	// MinReleaseAge is nil unless it is set; zero switches the warning off too.
	MinReleaseAge     *time.Duration `json:"min_release_age,omitempty"`
	MinTrustScore     int            `json:"min_trust_score,omitempty"`
	BlockOnScoreDrop  bool           `json:"block_on_score_drop,omitempty"`
	InstallScripts    Reaction       `json:"install_scripts,omitempty"`
	RequireProvenance bool           `json:"require_provenance,omitempty"`
	RequireConfine    bool           `json:"require_confine,omitempty"`
	RequireGuard      bool           `json:"require_guard,omitempty"`
	// Advisories is empty unless it is set, which means that they are required.
	Advisories Need `json:"advisories,omitempty"`
	// AllowedSources holds patterns. Nil allows every source, and empty none.
	AllowedSources []string `json:"allowed_sources"`
	// Unmanaged is what a plan makes of other people's entries in the clients' files; empty ignores them.
	Unmanaged Reaction `json:"unmanaged,omitempty"`
	// Approved holds patterns for the names of servers that may be configured though the stack does not declare them.
	Approved []string `json:"approved,omitempty"`
	// ModuleKeys holds public keys in PEM. If there are any, one must have signed each module that comes from a registry.
	ModuleKeys []string `json:"module_keys,omitempty"`
	// Waivable lists, in a [InheritedPolicy], the rules for which a stack's waiver counts.
	Waivable []finding.Rule `json:"waivable,omitempty"`
}

// Need says whether a check must be made before a new pin is used.
type Need string

// The needs.
const (
	Required Need = "required"
	Optional Need = "optional"
)

// Reaction is how much a policy makes of a risk.
type Reaction string

// The reactions.
const (
	Ignore Reaction = "ignore"
	Warn   Reaction = "warn"
	Refuse Reaction = "error"
	// Remove is for unmanaged entries alone.
	Remove Reaction = "remove"
)

var policyAttributes = []string{
	"advisories", "allowed_sources", "approved", "block_on_score_drop", "install_scripts", "min_release_age",
	"min_trust_score", "module_keys",
	"require_confine", "require_guard", "require_provenance", "unmanaged",
}

var (
	policyBlock = blockKind{
		name:       "policy",
		attributes: policyAttributes,
		naming:     unnamed,
		decode:     func(e *evaluator, block *hclsyntax.Block) { e.stack.Policy = e.policy(block) },
		finish:     func(e *evaluator) { e.stack.Bind(e.bounds...) },
	}
	// boundBlock is the policy of a module or a machine.
	boundBlock = blockKind{name: "policy", attributes: slices.Concat(policyAttributes, []string{"waivable"})}
)

func (e *evaluator) policy(block *hclsyntax.Block) Policy {
	attrs := block.Body.Attributes
	policy := Policy{
		MinReleaseAge:     e.duration(attrs["min_release_age"]),
		MinTrustScore:     e.wholeNumber(attrs["min_trust_score"], 0, 100, 60),
		BlockOnScoreDrop:  e.bool(attrs["block_on_score_drop"], allow()),
		InstallScripts:    choice(e, attrs["install_scripts"], Warn, Ignore, Warn, Refuse),
		RequireProvenance: e.bool(attrs["require_provenance"], allow()),
		RequireConfine:    e.bool(attrs["require_confine"], allow()),
		RequireGuard:      e.bool(attrs["require_guard"], allow()),
		Advisories:        choice(e, attrs["advisories"], "", Required, Optional),
		AllowedSources:    e.sourcePatterns(attrs["allowed_sources"]),
		Unmanaged:         choice(e, attrs["unmanaged"], "", Ignore, Warn, Refuse, Remove),
		ModuleKeys:        e.publicKeys(attrs["module_keys"]),
	}
	approved, _ := e.textList(attrs["approved"], allow())
	for _, pattern := range approved {
		policy.Approved = append(policy.Approved, pattern.String())
	}
	waivable, _ := e.textList(attrs["waivable"], allow())
	for _, rule := range waivable {
		policy.Waivable = append(policy.Waivable, finding.Rule(rule))
		e.checkWaivable(attrs["waivable"].Expr.Range(), finding.Rule(rule))
	}
	return policy
}

// publicKeys returns each key in one form, however it was indented or wrapped.
func (e *evaluator) publicKeys(attr *hclsyntax.Attribute) (keys []string) {
	texts, ok := e.textList(attr, allow())
	for _, text := range texts {
		block, rest := pem.Decode([]byte(strings.TrimSpace(text.String())))
		ok = block != nil && len(rest) == 0
		if ok {
			_, err := x509.ParsePKIXPublicKey(block.Bytes)
			ok = err == nil
		}
		if !ok {
			e.fail(attr.Expr.Range(), fmt.Sprintf("Item %d of %s is not a public key", len(keys)+1, attr.Name),
				`Paste the whole of one cosign.pub, from "-----BEGIN PUBLIC KEY-----" on, into a <<-EOT string.`)
			return nil
		}
		keys = append(keys, string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: block.Bytes})))
	}
	if ok && len(keys) == 0 {
		e.fail(attr.Expr.Range(), attr.Name+" holds no key", "Give it at least one, or remove it.")
	}
	return keys
}

func (e *evaluator) duration(attr *hclsyntax.Attribute) *time.Duration {
	text, ok := e.string(attr)
	if !ok {
		return nil
	}
	duration, err := ParseDuration(text)
	if err != nil {
		e.wrongType(attr, "a length of time", `"24h" or "7d"`)
	}
	return &duration
}

// ParseDuration reads a length of time, which may be in days.
func ParseDuration(text string) (time.Duration, error) {
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		text = fmt.Sprintf("%dh", 24*days)
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		return 0, errors.New("write a length of time, such as 10m, 2h or 7d")
	}
	return duration, nil
}

func (e *evaluator) sourcePatterns(attr *hclsyntax.Attribute) []string {
	texts, ok := e.textList(attr, allow())
	if !ok {
		return nil
	}
	patterns := []string{}
	for _, text := range texts {
		if pattern := text.String(); pattern == "*" || strings.Contains(pattern, ":") {
			patterns = append(patterns, pattern)
		} else {
			e.fail(attr.Expr.Range(), fmt.Sprintf("The pattern %q names no kind of source", pattern),
				`Write it as in "npm:@acme/*", "https://mcp.example.com/*" or "command:*".`)
		}
	}
	return patterns
}
