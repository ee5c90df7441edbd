package transcript

import (
	"slices"
	"strings"
	"sync"

	"mcpm/guard/behaviour/gate"
	"mcpm/guard/inspect"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

// GetmcpmVerdict is a verdict in the JSON format of getmcpm, a different tool whose output some scripts expect.
type GetmcpmVerdict struct {
	// Action is pass, warn, block or error.
	Action   string           `json:"action"`
	Findings []GetmcpmFinding `json:"findings,omitzero"`
	Error    string           `json:"error,omitempty"`
}

// GetmcpmFinding is a finding in getmcpm's JSON format.
type GetmcpmFinding struct {
	Signature   string `json:"signature_id"`
	Category    string `json:"category"`
	Severity    string `json:"severity"`
	Target      string `json:"target"`
	Excerpt     string `json:"matched_text_excerpt"`
	Remediation string `json:"remediation"`
}

var getmcpmSeverities = map[guarding.Action]string{
	guarding.Warn: "medium", guarding.Redact: "high", guarding.Ask: "high", guarding.Block: "critical",
}

var allRules = sync.OnceValue(func() []guarding.Rule {
	return slices.Concat(inspect.Rules(), gate.Rules(), rule.All())
})

// ForGetmcpm converts the verdict to getmcpm's format, and returns the exit status that getmcpm would give for this
// verdict alone. getmcpm has no redact or ask action, so those become warn.
func (v Verdict) ForGetmcpm() (GetmcpmVerdict, int) {
	if v.unreadable && len(v.Findings) == 1 {
		return GetmcpmVerdict{Action: "error", Error: v.Error}, 1
	}
	result, rules := GetmcpmVerdict{Action: string(v.Action), Findings: []GetmcpmFinding{}}, allRules()
	for _, found := range v.Findings {
		converted := GetmcpmFinding{
			Signature: found.Rule, Severity: getmcpmSeverities[found.Action], Target: found.Path, Excerpt: found.Excerpt,
		}
		if index := slices.IndexFunc(rules, func(rule guarding.Rule) bool { return rule.ID == found.Rule }); index >= 0 {
			converted.Category = "OWASP-MCP-" + strings.TrimLeft(rules[index].OWASP, "MCP0")
			converted.Remediation = "The message " + rules[index].Summary + "."
			if !rules[index].Fixed {
				converted.Remediation += " If that is intended, override the rule in a guard block."
			}
		}
		result.Findings = append(result.Findings, converted)
	}
	switch v.Action {
	case guarding.Pass:
		return result, 0
	case guarding.Block:
		return result, 2
	default:
		result.Action = string(guarding.Warn)
		return result, 1
	}
}
