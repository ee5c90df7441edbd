package stack

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Policy turns risks, which are otherwise warnings, into refusals. The zero value refuses none.
type Policy struct {
	// MinReleaseAge is nil unless it is set; zero switches the warning off too.
	MinReleaseAge     *time.Duration `json:"min_release_age,omitempty"`
	MinTrustScore     int            `json:"min_trust_score,omitempty"`
	BlockOnScoreDrop  bool           `json:"block_on_score_drop,omitempty"`
	InstallScripts    Reaction       `json:"install_scripts,omitempty"`
	RequireProvenance bool           `json:"require_provenance,omitempty"`
	RequireConfine    bool           `json:"require_confine,omitempty"`
	// AllowedSources holds patterns. Nil allows every source, and empty none.
	AllowedSources []string `json:"allowed_sources"`
}

// Reaction is how much a policy makes of a risk.
type Reaction string

// The reactions.
const (
	Ignore Reaction = "ignore"
	Warn   Reaction = "warn"
	Refuse Reaction = "error"
)

var policyBlock = blockKind{
	name: "policy",
	attributes: []string{
		"allowed_sources", "block_on_score_drop", "install_scripts", "min_release_age", "min_trust_score",
		"require_confine", "require_provenance",
	},
	unsupported: []string{"approved", "require_guard", "unmanaged"},
	naming:      unnamed,
	decode:      (*evaluator).decodePolicy,
}

func (e *evaluator) decodePolicy(block *hclsyntax.Block) {
	attrs := block.Body.Attributes
	e.stack.Policy = Policy{
		MinReleaseAge:     e.duration(attrs["min_release_age"]),
		MinTrustScore:     e.score(attrs["min_trust_score"]),
		BlockOnScoreDrop:  e.bool(attrs["block_on_score_drop"], allow()),
		InstallScripts:    choice(e, attrs["install_scripts"], Warn, Ignore, Warn, Refuse),
		RequireProvenance: e.bool(attrs["require_provenance"], allow()),
		RequireConfine:    e.bool(attrs["require_confine"], allow()),
		AllowedSources:    e.sourcePatterns(attrs["allowed_sources"]),
	}
}

func (e *evaluator) duration(attr *hclsyntax.Attribute) *time.Duration {
	text, ok := e.string(attr)
	if !ok {
		return nil
	}
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		text = fmt.Sprintf("%dh", 24*days)
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		e.wrongType(attr, "a length of time", `"24h" or "7d"`)
	}
	return &duration
}

func (e *evaluator) score(attr *hclsyntax.Attribute) int {
	value, ok := e.value(attr, allow())
	if !ok {
		return 0
	}
	if !value.IsNull() && value.Type() == cty.Number {
		if score, accuracy := value.AsBigFloat().Int64(); accuracy == big.Exact && score >= 0 && score <= 100 {
			return int(score)
		}
	}
	e.wrongType(attr, "a whole number from 0 to 100", "60")
	return 0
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
