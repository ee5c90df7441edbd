package eval

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/finding"
	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
)

var policyAttributes = []string{
	"advisories", "allowed_sources", "approved", "block_on_score_drop", "install_scripts", "min_release_age",
	"min_trust_score", "module_keys", "require_confine", "require_guard", "require_provenance", "unmanaged",
	"unmanaged_covers",
}

var (
	policyBlock = blockKind{
		name:       "policy",
		attributes: policyAttributes,
		naming:     unnamed,
		decode:     func(e *evaluator, block *hclsyntax.Block) { e.stack.Policy = e.policy(block) },
		finish:     func(e *evaluator) { e.stack.Inherit(e.inherited...) },
	}
	// inheritedPolicyBlock is the policy block of a module or a machine.
	inheritedPolicyBlock = blockKind{name: "policy", attributes: slices.Concat(policyAttributes, []string{"waivable"})}
)

func (e *evaluator) policy(block *hclsyntax.Block) stack.Policy {
	attrs := block.Body.Attributes
	policy := stack.Policy{
		MinReleaseAge:    e.duration(attrs["min_release_age"]),
		MinTrustScore:    e.WholeNumber(attrs["min_trust_score"], 0, 100, 60),
		BlockOnScoreDrop: e.Bool(attrs["block_on_score_drop"]),
		InstallScripts: attribute.Choice(e.Reader, attrs["install_scripts"], stack.Warn,
			stack.Ignore, stack.Warn, stack.Refuse),
		RequireProvenance: e.Bool(attrs["require_provenance"]),
		RequireConfine:    e.Bool(attrs["require_confine"]),
		RequireGuard:      e.Bool(attrs["require_guard"]),
		Advisories:        attribute.Choice(e.Reader, attrs["advisories"], "", stack.Required, stack.Optional),
		AllowedSources:    e.sourcePatterns(attrs["allowed_sources"]),
		Unmanaged: attribute.Choice(e.Reader, attrs["unmanaged"], "",
			stack.Ignore, stack.Warn, stack.Refuse, stack.Remove),
		ModuleKeys: e.publicKeys(attrs["module_keys"]),
	}
	covers, _ := e.TextList(attrs["unmanaged_covers"], attribute.Allow())
	for _, kind := range covers {
		policy.UnmanagedCovers = append(policy.UnmanagedCovers, stack.Coverage(kind))
		known := []stack.Coverage{stack.CoverSkills, stack.CoverPlugins, stack.CoverPluginSkills}
		if !slices.Contains(known, stack.Coverage(kind)) || attrs["unmanaged"] == nil {
			e.Fail(attrs["unmanaged_covers"].Range(), "Invalid unmanaged_covers",
				`List any of "skills", "plugins" and "plugin-skills", and set unmanaged too.`)
		}
	}
	approved, _ := e.TextList(attrs["approved"], attribute.Allow())
	for _, pattern := range approved {
		policy.Approved = append(policy.Approved, pattern.String())
	}
	waivable, _ := e.TextList(attrs["waivable"], attribute.Allow())
	for _, rule := range waivable {
		policy.Waivable = append(policy.Waivable, finding.Rule(rule))
		e.checkWaivable(attrs["waivable"].Expr.Range(), finding.Rule(rule))
	}
	return policy
}

// publicKeys evaluates a list of PEM keys, and normalises their indentation and line breaks.
func (e *evaluator) publicKeys(attr *hclsyntax.Attribute) (keys []string) {
	texts, ok := e.TextList(attr, attribute.Allow())
	for _, text := range texts {
		block, trailing := pem.Decode([]byte(strings.TrimSpace(text.String())))
		ok = block != nil && len(trailing) == 0
		if ok {
			_, err := x509.ParsePKIXPublicKey(block.Bytes)
			ok = err == nil
		}
		if !ok {
			e.Fail(attr.Expr.Range(), fmt.Sprintf("Item %d of %s is not a public key", len(keys)+1, attr.Name),
				`Paste the whole of one cosign.pub, from "-----BEGIN PUBLIC KEY-----" on, into a <<-EOT string.`)
			return nil
		}
		keys = append(keys, string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: block.Bytes})))
	}
	if ok && len(keys) == 0 {
		e.Fail(attr.Expr.Range(), attr.Name+" holds no key", "Give it at least one, or remove it.")
	}
	return keys
}

// duration evaluates a length of time. It returns nil if the attribute is absent.
func (e *evaluator) duration(attr *hclsyntax.Attribute) *time.Duration {
	text, ok := e.String(attr)
	if !ok {
		return nil
	}
	duration, err := stack.ParseDuration(text)
	if err != nil {
		e.FailWrongType(attr, "a length of time", `"24h" or "7d"`)
	}
	return &duration
}

// sourcePatterns evaluates allowed_sources. It returns nil for an absent attribute, and non-nil for an empty list.
func (e *evaluator) sourcePatterns(attr *hclsyntax.Attribute) []string {
	texts, ok := e.TextList(attr, attribute.Allow())
	if !ok {
		return nil
	}
	patterns := []string{}
	for _, text := range texts {
		if pattern := text.String(); pattern == "*" || strings.Contains(pattern, ":") {
			patterns = append(patterns, pattern)
		} else {
			e.Fail(attr.Expr.Range(), fmt.Sprintf("The pattern %q names no kind of source", pattern),
				`Write it as in "npm:@acme/*", "https://mcp.example.com/*" or "command:*".`)
		}
	}
	return patterns
}
