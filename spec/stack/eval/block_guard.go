package eval

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/guarding"
	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
)

var guardBlock = blockKind{
	name: "guard",
	attributes: []string{
		"allow_tools", "ask_destructive", "ask_tools", "deny_tools", "judge", "judge_timeout", "mode", "servers",
		"strict_flow",
	},
	nested: []blockKind{ruleBlock, conditionBlock, budgetBlock},
	decode: (*evaluator).decodeGuard,
	finish: (*evaluator).assignGuards,
}

var ruleBlock = blockKind{name: "rule", attributes: []string{"action", "reason", "until"}}

func (e *evaluator) decodeGuard(block *hclsyntax.Block) {
	e.checkLabel(block, stack.CheckReferenceName)
	attrs := block.Body.Attributes
	guard := stack.Guard{Name: block.Labels[0], Range: block.DefRange(), Settings: guarding.Settings{
		Mode:           attribute.Choice(e.Reader, attrs["mode"], guarding.Enforce, guarding.Enforce, guarding.Observe),
		AllowTools:     e.toolPatterns(attrs["allow_tools"]),
		DenyTools:      e.toolPatterns(attrs["deny_tools"]),
		AskTools:       e.toolPatterns(attrs["ask_tools"]),
		AskDestructive: e.Bool(attrs["ask_destructive"]),
		StrictFlow:     e.Bool(attrs["strict_flow"]),
		Overrides:      map[string]guarding.Override{},
		Conditions:     e.conditions(block),
		Budget:         e.guardBudget(block),
	}}
	guard.Judge, guard.JudgeTimeout = e.judge(attrs)
	// A module's guard without a list covers only that module's servers.
	guard.CoversUnlisted = attrs["servers"] == nil && e.moduleAt(block.TypeRange) == nil
	if attrs["servers"] != nil {
		guard.Servers = e.blockList(attrs["servers"], "server", e.names("server"))
	}
	for _, rule := range e.nestedBlocks(block, ruleBlock) {
		guard.Overrides[rule.Labels[0]] = e.ruleOverride(rule)
	}
	e.stack.Guards = append(e.stack.Guards, guard)
}

// toolPatterns evaluates a list of patterns. It returns nil for an absent attribute, and non-nil for an empty list.
func (e *evaluator) toolPatterns(attr *hclsyntax.Attribute) guarding.Patterns {
	texts, ok := e.TextList(attr, attribute.Allow())
	if !ok {
		return nil
	}
	patterns := guarding.Patterns{}
	for _, text := range texts {
		patterns = append(patterns, text.String())
	}
	slices.Sort(patterns)
	return slices.Compact(patterns)
}

// ruleOverride evaluates a rule block, which changes the action of one of the guard's rules.
func (e *evaluator) ruleOverride(block *hclsyntax.Block) guarding.Override {
	id, attrs, rules := block.Labels[0], block.Body.Attributes, e.GuardRules()
	var ruleIDs []string
	for _, rule := range rules {
		ruleIDs = append(ruleIDs, rule.ID)
	}
	switch index := slices.Index(ruleIDs, id); {
	case index < 0:
		e.Fail(block.LabelRanges[0], fmt.Sprintf("Unknown rule %q", id),
			diag.DidYouMean(id, ruleIDs, `"mcpm guard rules" lists them.`))
	case rules[index].Fixed:
		e.Fail(block.LabelRanges[0], fmt.Sprintf("The rule %q cannot be changed", id), "Remove this block.")
	case attrs["action"] == nil:
		e.Fail(block.DefRange(), "A rule needs an action", `Give it action = "pass", "warn", "redact", "ask" or "block".`)
	}
	override := guarding.Override{
		Action: attribute.Choice(e.Reader, attrs["action"], guarding.Block, guarding.Actions...),
		Until:  e.Date(attrs["until"]),
	}
	override.Reason, _ = e.String(attrs["reason"])
	return override
}

// assignGuards finds the guard of each server, and reports the servers that cannot be guarded.
func (e *evaluator) assignGuards() {
	var groups []group
	for i := range e.stack.Guards {
		guard := &e.stack.Guards[i]
		groups = append(groups, group{guard.Name, &guard.Servers, guard.Range})
	}
	owners := e.assignGroups("guard", "guarded", groups, func(server stack.Server) bool {
		// A URL server with launch = "direct" is not guarded by default. The client connects to it without mcpm, for
		// example to use the client's own sign-in.
		return server.Remote == nil || server.Launch != stack.LaunchDirect
	})
	for _, server := range e.stack.Servers {
		if owner, guarded := owners[server.Name]; guarded && server.Launch == stack.LaunchDirect {
			e.Fail(owner.header, fmt.Sprintf(`Server %q has launch = "direct"`, server.Name),
				"Clients would reach it without a guard. "+useManagedLaunch+", or list the block's servers without it.")
		}
	}
}
