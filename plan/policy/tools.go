package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/guard/permit"
	"mcpm/guard/pins"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/guarding"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// MeasureTools counts the tools for which isOffered is true, and estimates the tokens that those tools and the
// server's instructions take up.
func MeasureTools(catalog pins.Catalog, isOffered func(tool string) bool) (tools, tokens int) {
	for i, definition := range catalog.Definitions {
		// A catalog can hold several variants of one definition. Only the first is counted.
		variant := i > 0 && catalog.Definitions[i-1].Key == definition.Key
		if !variant &&
			(definition.Kind == pins.Instructions || definition.Kind == pins.Tool && isOffered(definition.Name)) {
			tokens += definition.Tokens()
		}
	}
	return len(slices.DeleteFunc(catalog.Names(pins.Tool), func(name string) bool { return !isOffered(name) })), tokens
}

func (r Rules) offeredNames(server string, catalog pins.Catalog) []string {
	settings := r.Guards[r.Servers[server].Guard]
	return slices.DeleteFunc(catalog.Names(pins.Tool), func(name string) bool { return !settings.AllowsTool(name) })
}

// checkDefinitions reports the captured definitions that match a rule of the server's guard. The guard relies on
// this check, and does not scan a reviewed definition again.
func (c *checker) checkDefinitions(scans []definitionScan, settings guarding.Settings) {
	const maxExcerpts = 3
	for _, definition := range scans {
		verdict := definition.verdict
		if verdict.Action == guarding.Pass {
			continue
		}
		var rules, excerpts []string
		for _, found := range verdict.Findings {
			rules = append(rules, found.Rule)
			excerpts = append(excerpts, strings.TrimPrefix(found.Path+": "+found.Excerpt, ": "))
		}
		slices.Sort(rules)
		remedy := "Read it in " + lock.FilePath(c.address.Name(), lock.ToolsName) + ". Keep an earlier version"
		if definition.Kind == pins.Tool {
			remedy += ", hide the tool with a guard's deny_tools"
		}
		blocksApply := verdict.Action.Stricter(guarding.Warn) && settings.Mode != guarding.Observe
		c.report(errorIf(blocksApply), finding.PoisonedDefinition,
			fmt.Sprintf("matches %s in its %s", listFirstFew(slices.Compact(rules)), truncate(definition.String())),
			remedy+permit.OrWaive(finding.PoisonedDefinition))
		excerpts = slices.Compact(excerpts)
		c.findings[len(c.findings)-1].Output = excerpts[:min(len(excerpts), maxExcerpts)]
	}
}

// truncate shortens text that a server chose.
func truncate(text string) string {
	const limit = 80
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return text
}

// checkFirstUse warns if a guarded server has definitions that are not in the lock. Each machine pins those at
// first use, so no review sees them.
func (c *checker) checkFirstUse() {
	switch {
	case c.declared.Guard == "" || c.Capture.Reason == "":
	case c.Capture.Digest != "": // The definitions were captured, but some of them vary.
		var names []string
		for _, key := range c.Tools.Varying {
			names = append(names, truncate(key.String()))
		}
		c.report(finding.Warning, finding.FirstUse,
			"has definitions that are pinned at first use on each machine, as they differ between machines: "+
				listFirstFew(names),
			"No review sees their text; the guard still scans it. Hide them with deny_tools"+permit.OrWaive(finding.FirstUse))
	case c.Capture.Issuer != "": // The server needs a sign-in before it lists anything.
		c.report(finding.Warning, finding.FirstUse, "has its tools pinned at first use on each machine: "+c.Capture.Reason,
			fmt.Sprintf(`Run "mcpm login %s" and then "mcpm lock", so that a review sees their text.`, c.address.Name()))
	default:
		c.report(finding.Warning, finding.FirstUse, "has its tools pinned at first use on each machine: "+c.Capture.Reason,
			fmt.Sprintf(`No review sees their text; the guard still scans it. "mcpm lock --target %s" tries again and `+
				`names the cause, and "mcpm lock --probe %[1]s" starts the server with its real secrets and grants.`,
				c.address))
	}
}

// checkIssuer warns if the server's OAuth issuer differs from one of its earlier ones, which are in c.Issuers.
func (c *checker) checkIssuer() {
	index := slices.IndexFunc(c.Issuers, func(old string) bool { return old != "" && old != c.Capture.Issuer })
	if index >= 0 && c.Capture.Issuer != "" {
		c.report(finding.Warning, finding.IssuerChanged,
			fmt.Sprintf("now sends its users to sign in at %s, where it was %s", truncate(c.Capture.Issuer),
				truncate(c.Issuers[index])),
			"Everyone will have to sign in there. Make sure that it belongs to the server's owner"+
				permit.OrWaive(finding.IssuerChanged))
	}
}

// checkGuardBlocks reports expired overrides, and tool filters that match no tool, which are usually typos.
func (r Rules) checkGuardBlocks(evidence map[string]ServerEvidence, now time.Time) []finding.Finding {
	toolsByGuard, hasUncapturedServer := map[string][]string{}, map[string]bool{}
	for server, declared := range r.Servers {
		toolsByGuard[declared.Guard] = append(toolsByGuard[declared.Guard], evidence[server].Tools.Names(pins.Tool)...)
		hasUncapturedServer[declared.Guard] = hasUncapturedServer[declared.Guard] || evidence[server].Capture.Digest == ""
	}
	var findings []finding.Finding
	for _, name := range sorted.Keys(r.Guards) {
		settings, c := r.Guards[name], checker{address: addr.Guard(name)}
		for _, rule := range sorted.Keys(settings.Overrides) {
			if override := settings.Overrides[rule]; override.Expired(now) {
				c.report(finding.Warning, finding.OverrideExpired,
					fmt.Sprintf("overrode %q until %s, and the rule's usual action holds again", rule,
						override.Until.Format(time.DateOnly)),
					"Remove the rule block, or review the risk again and give it a new date.")
			}
		}
		tools := toolsByGuard[name]
		for _, pattern := range slices.Concat(settings.AllowTools, settings.DenyTools, settings.AskTools) {
			if !hasUncapturedServer[name] && !strings.Contains(pattern, "*") && !slices.Contains(tools, pattern) {
				c.report(finding.Warning, finding.FilterUnmatched,
					fmt.Sprintf("names the tool %q, which none of its servers has", pattern),
					diag.DidYouMean(pattern, tools, "Write the name as the server gives it, without a client's prefix."))
			}
		}
		findings = append(findings, c.findings...)
	}
	return findings
}
