package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpm/guard/pins"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/guarding"
	"mcpm/spec/lock"
)

// Measure counts the tools that pass a filter, and estimates their tokens together with the instructions'.
func Measure(catalog pins.Catalog, offers func(tool string) bool) (tools, tokens int) {
	for i, definition := range catalog.Definitions {
		variant := i > 0 && catalog.Definitions[i-1].Key == definition.Key
		if !variant && (definition.Kind == pins.Instructions || definition.Kind == pins.Tool && offers(definition.Name)) {
			tokens += definition.Tokens()
		}
	}
	return len(slices.DeleteFunc(catalog.Names(pins.Tool), func(name string) bool { return !offers(name) })), tokens
}

func (r Rules) offeredNames(server string, catalog pins.Catalog) []string {
	settings := r.Guards[r.Servers[server].Guard]
	return slices.DeleteFunc(catalog.Names(pins.Tool), func(name string) bool { return !settings.Offers(name) })
}

// scan judges what was captured by the rules of the server's guard. The guard
// takes the plan's word for it, and does not scan a reviewed definition again.
func (j *judge) scan(remarks []remark, settings guarding.Settings) {
	for _, definition := range remarks {
		verdict := definition.verdict
		if verdict.Action == guarding.Pass {
			continue
		}
		var rules, excerpts []string
		for _, found := range verdict.Findings {
			rules, excerpts = append(rules, found.Rule), append(excerpts,
				strings.TrimPrefix(found.Path+": "+found.Excerpt, ": "))
		}
		slices.Sort(rules)
		remedy := "Read it in " + lock.FilePath(j.address.Name(), lock.ToolsName) + ". Keep an earlier version"
		if definition.Kind == pins.Tool {
			remedy += ", hide the tool with a guard's deny_tools"
		}
		refused := verdict.Action.Stricter(guarding.Warn) && settings.Mode != guarding.Observe
		j.report(refusedIf(refused), finding.PoisonedDefinition,
			fmt.Sprintf("matches %s in its %s", some(slices.Compact(rules)), bounded(definition.String())),
			remedy+orWaive(finding.PoisonedDefinition))
		excerpts = slices.Compact(excerpts)
		j.findings[len(j.findings)-1].Output = excerpts[:min(len(excerpts), 3)]
	}
}

// bounded shortens a name that a server chose.
func bounded(name string) string {
	const most = 80
	if runes := []rune(name); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return name
}

// pinning says what of a guarded server is not held to a review.
func (j *judge) pinning() {
	if j.policy.RequireGuard && !j.declared.Enforced {
		j.report(finding.Error, finding.GuardRequired, "has no guard that enforces, and the policy has require_guard",
			`Put it in a guard block that does not say mode = "observe"`+orWaive(finding.GuardRequired))
	}
	switch probe := fmt.Sprintf(`"mcpm lock --probe %s"`, j.address); {
	case j.declared.Guard == "" || j.Capture.Reason == "":
	case j.Capture.Digest != "":
		var names []string
		for _, key := range j.Tools.Varying {
			names = append(names, bounded(key.String()))
		}
		j.report(finding.Warning, finding.FirstUse,
			"has definitions that are pinned at first use on each machine, as they differ between machines: "+some(names),
			"No review sees their text; the guard still scans it. Hide them with deny_tools"+orWaive(finding.FirstUse))
	case j.Capture.Issuer != "":
		j.report(finding.Warning, finding.FirstUse, "has its tools pinned at first use on each machine: "+j.Capture.Reason,
			fmt.Sprintf(`Run "mcpm login %s" and then "mcpm lock", so that a review sees their text.`, j.address.Name()))
	default:
		j.report(finding.Warning, finding.FirstUse, "has its tools pinned at first use on each machine: "+j.Capture.Reason,
			"No review sees their text; the guard still scans it. "+probe+" asks it with its real secrets and grants.")
	}
}

func (j *judge) issuer() {
	at := slices.IndexFunc(j.Issuers, func(old string) bool { return old != "" && old != j.Capture.Issuer })
	if at >= 0 && j.Capture.Issuer != "" {
		j.report(finding.Warning, finding.IssuerChanged,
			fmt.Sprintf("now sends its users to sign in at %s, where it was %s", bounded(j.Capture.Issuer),
				bounded(j.Issuers[at])),
			"Everyone will have to sign in there. Make sure that it is the server's owner's"+orWaive(finding.IssuerChanged))
	}
}

// guards notes overrides that have ended, and filters that name no tool, which is most often a slip.
func (r Rules) guards(evidence map[string]ServerEvidence, now time.Time) []finding.Finding {
	names, unknown := map[string][]string{}, map[string]bool{}
	for server, declared := range r.Servers {
		names[declared.Guard] = append(names[declared.Guard], evidence[server].Tools.Names(pins.Tool)...)
		unknown[declared.Guard] = unknown[declared.Guard] || evidence[server].Capture.Digest == ""
	}
	var findings []finding.Finding
	for _, name := range slices.Sorted(maps.Keys(r.Guards)) {
		settings, j := r.Guards[name], judge{address: addr.Guard(name)}
		for _, rule := range slices.Sorted(maps.Keys(settings.Overrides)) {
			if override := settings.Overrides[rule]; override.Expired(now) {
				j.report(finding.Warning, finding.OverrideExpired,
					fmt.Sprintf("overrode %q until %s, and the rule's usual action holds again", rule,
						override.Until.Format(time.DateOnly)),
					"Remove the rule block, or review the risk again and give it a new date.")
			}
		}
		for _, pattern := range slices.Concat(settings.AllowTools, settings.DenyTools, settings.AskTools) {
			if !unknown[name] && !strings.Contains(pattern, "*") && !slices.Contains(names[name], pattern) {
				j.report(finding.Warning, finding.FilterUnmatched,
					fmt.Sprintf("names the tool %q, which none of its servers has", pattern),
					diag.DidYouMean(pattern, names[name], "Write the name as the server gives it, without a client's prefix."))
			}
		}
		findings = append(findings, j.findings...)
	}
	return findings
}
