package stack

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"mcpm/spec/guarding"
	"mcpm/spec/host"
	"mcpm/spec/sorted"
)

// Tighten adds the restrictions of a block in stack.local.hcl to the team's guard. isSet reports whether the local
// block sets an attribute. For each local setting that would loosen the guard, the result has a phrase for the error
// message, such as "only observe". The guard is changed even then, so the caller must not use it.
func (g *Guard) Tighten(local Guard, isSet func(attribute string) bool, rules []guarding.Rule) (looser []string) {
	if isSet("mode") {
		if local.Mode == guarding.Observe && g.Mode != guarding.Observe {
			looser = append(looser, "only observe")
		}
		g.Mode = local.Mode
	}
	if isSet("ask_destructive") && g.AskDestructive && !local.AskDestructive {
		looser = append(looser, "not ask before destructive tools")
	}
	g.AskDestructive = g.AskDestructive || local.AskDestructive
	if isSet("strict_flow") && g.StrictFlow && !local.StrictFlow {
		looser = append(looser, "ask less often about data that leaves")
	}
	g.StrictFlow = g.StrictFlow || local.StrictFlow
	for _, pattern := range local.AllowTools {
		if g.AllowTools != nil && !g.AllowTools.Match(pattern) {
			looser = append(looser, "allow "+pattern)
		}
	}
	if local.AllowTools != nil {
		g.AllowTools = local.AllowTools
	}
	g.DenyTools, g.AskTools = sorted.Union(g.DenyTools, local.DenyTools), sorted.Union(g.AskTools, local.AskTools)
	return slices.Concat(looser, g.tightenRules(local, rules), g.tightenBudget(local.Budget))
}

// tightenRules adds the local block's overrides and conditions to the guard. It returns a phrase for each that would
// loosen the guard. rules lists all the guard's rules.
func (g *Guard) tightenRules(local Guard, rules []guarding.Rule) (looser []string) {
	for _, rule := range rules {
		override, isOverridden := local.Overrides[rule.ID]
		if !isOverridden {
			continue
		}
		team := g.Overrides[rule.ID]
		// The team's override may expire, and then the rule's own action holds. The zero time is before any expiry.
		afterExpiry := team.Until.AddDate(0, 0, 1)
		teamIsStricterNow := g.ActionFor(rule.ID, rule.Action, time.Time{}).Stricter(override.Action)
		teamIsStricterLater := g.ActionFor(rule.ID, rule.Action, afterExpiry).Stricter(override.Action)
		expiresToMilder := !override.Until.IsZero() && team.Action.Stricter(rule.Action)
		if teamIsStricterNow || teamIsStricterLater || expiresToMilder {
			looser = append(looser, "be milder about "+rule.ID)
		}
	}
	maps.Copy(g.Overrides, local.Overrides)
	for _, condition := range local.Conditions {
		if slices.ContainsFunc(g.Conditions, func(team guarding.Condition) bool { return team.Name == condition.Name }) {
			looser = append(looser, "replace "+guarding.ConditionPrefix+condition.Name)
		}
	}
	g.Conditions = slices.Concat(g.Conditions, local.Conditions)
	slices.SortFunc(g.Conditions, func(a, b guarding.Condition) int { return strings.Compare(a.Name, b.Name) })
	return looser
}

// tightenBudget lowers the guard's limits to the local ones, and returns a phrase for each that would be raised
// instead.
func (g *Guard) tightenBudget(local guarding.Budget) (looser []string) {
	for i, limit := range g.Budget.Limits() {
		switch wanted := *local.Limits()[i].Value; {
		case wanted == 0: // The local block does not set this limit.
		case *limit.Value > 0 && wanted > *limit.Value:
			looser = append(looser, "raise "+limit.Name)
		default:
			*limit.Value = wanted
		}
	}
	return looser
}

// Tighten is like [Guard.Tighten], for a sandbox. A list in the local block replaces the team's list.
func (c *Confine) Tighten(local Confine, isSet func(attribute string) bool) (looser []string) {
	if tiers := []Tier{Strict, Project, Standard}; isSet("tier") {
		if slices.Index(tiers, local.Tier) > slices.Index(tiers, c.Tier) {
			looser = append(looser, fmt.Sprintf("have the tier %q", local.Tier))
		}
		c.Tier = local.Tier
	}
	if isSet("required") {
		if local.Optional && !c.Optional {
			looser = append(looser, "not be required")
		}
		c.Optional = local.Optional
	}
	narrow := func(attribute string, target *[]Text, localGrants, teamGrants []Text) {
		for _, path := range localGrants {
			if !slices.ContainsFunc(teamGrants, func(folder Text) bool { return folder.contains(path) }) {
				looser = append(looser, fmt.Sprintf("have %s in %s", path, attribute))
			}
		}
		if isSet(attribute) {
			*target = localGrants
		}
	}
	narrow("read", &c.Read, local.Read, slices.Concat(c.Read, c.Write))
	narrow("write", &c.Write, local.Write, c.Write)
	narrow("sockets", &c.Sockets, local.Sockets, c.Sockets)
	for _, wanted := range local.Network {
		// A wildcard never allows a private address.
		if !slices.ContainsFunc(c.Network, func(team host.Pattern) bool {
			return team.Covers(wanted) && (!team.Wildcard() || !wanted.Local())
		}) {
			looser = append(looser, "reach "+wanted.String())
		}
	}
	if isSet("network") {
		c.Network = local.Network
	}
	return looser
}

// contains reports whether the path other is t or lies below t. It compares only the text of the paths.
func (t Text) contains(other Text) bool {
	clean := func(grant Text) string {
		text := strings.ReplaceAll(string(grant), `\`, "/")
		if !strings.HasPrefix(text, "${") && !strings.HasPrefix(text, "/") && !strings.Contains(text, ":") {
			text = string(RefRoot.Text()) + "/" + text
		}
		return strings.TrimSuffix(path.Clean(text), "/") + "/"
	}
	return strings.HasPrefix(clean(other), clean(t))
}
