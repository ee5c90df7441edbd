package view

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpm/guard/local"
	"mcpm/plan"
	"mcpm/spec/addr"
	"mcpm/spec/guarding"
)

func (p Printer) guardView(block *plan.GuardObject) view {
	v := view{headline: [2]string{string(block.Mode)}}
	for _, server := range block.Servers {
		v.addItems("guards", []string{addr.Server(server).String()})
	}
	if block.Shells {
		v.add("also guards", "the shell of each client with hooks")
	}
	if block.AllowTools != nil && len(block.AllowTools) == 0 {
		v.add("allows", "no tool")
	}
	v.addItems("allows", block.AllowTools)
	v.addItems("denies", block.DenyTools)
	v.addItems("asks before", block.AskTools)
	if block.AskDestructive {
		v.add("asks also", "before each tool that may be destructive")
	}
	for _, rule := range slices.Sorted(maps.Keys(block.Overrides)) {
		override := block.Overrides[rule]
		value := string(override.Action)
		if !override.Until.IsZero() {
			value += " until " + override.Until.Format(time.DateOnly)
		}
		if override.Reason != "" {
			value += " (" + override.Reason + ")"
		}
		v.attributes = append(v.attributes, attribute{label: "rule", key: rule + ": ", value: value})
	}
	for _, condition := range block.Conditions {
		value := string(condition.Action) + " when " + condition.When
		if condition.Reason != "" {
			value += " (" + condition.Reason + ")"
		}
		v.attributes = append(v.attributes, attribute{label: "condition", key: condition.Name + ": ", value: value})
	}
	for _, limit := range block.Budget.Limits() {
		if *limit.Value > 0 {
			v.attributes = append(v.attributes, attribute{
				label: "budget", key: limit.Name + ": ", value: fmt.Sprint(*limit.Value),
			})
		}
	}
	if judge := block.Judge; judge != nil {
		v.add("judge", words(judge.Command))
		v.add("program", p.path(judge.Program))
		v.add("judge runs", "unconfined, for up to "+judge.Timeout)
	}
	return v
}

var actionStyles = map[guarding.Action]style{
	guarding.Pass: faint, guarding.Warn: yellow, guarding.Redact: cyan, guarding.Ask: cyan, guarding.Block: red,
}

// Rules prints a row for each rule, and the examples if there is only one.
func (p Printer) Rules(list local.RuleList) {
	rows := [][]span{headings("rule", "action", "owasp", "the message ...")}
	for _, rule := range list.Rules {
		action := span{actionStyles[rule.Action], string(rule.Action)}
		if rule.Fixed {
			action.text += ", fixed"
		}
		rows = append(rows, []span{{plain, rule.ID}, action, {plain, rule.OWASP}, {plain, rule.Summary}})
	}
	p.table(rows)
	if len(list.Rules) == 1 {
		p.List("It matches:", list.Rules[0].Fires)
		p.List("It does not match:", list.Rules[0].Spares)
	}
}

// Events prints a row for each event.
func (p Printer) Events(list local.EventList) {
	if len(list.Events) == 0 {
		p.Say("No events.")
		return
	}
	rows := [][]span{headings("time", "server", "action", "rule", "where")}
	for _, event := range list.Events {
		action := span{actionStyles[event.Action], string(event.Action)}
		if event.Observed {
			action = span{faint, "would " + action.text}
		}
		where := slices.DeleteFunc([]string{event.Method, event.Tool, event.Path, event.Note}, func(part string) bool {
			return part == ""
		})
		if event.Count > 0 {
			where = append(where, "the sum of "+count(event.Count, "event"))
		}
		server := strings.TrimPrefix(event.Stack+"/"+event.Server, "/")
		rows = append(rows, []span{
			{faint, event.Time.Local().Format(time.DateTime)}, {plain, server}, action, {plain, event.Rule},
			{plain, cmp.Or(strings.Join(where, "  "), "-")},
		})
	}
	p.table(rows)
	if list.Earlier > 0 {
		p.line()
		p.Say(fmt.Sprintf("--limit 0 shows %s too.", count(list.Earlier, "earlier event")))
	}
}

// Waiting prints what the user is asked to accept.
func (p Printer) Waiting(waiting plan.Waiting) {
	address, err := addr.Parse(waiting.Server)
	if err != nil || address.Kind() != addr.KindClient {
		address = addr.Server(waiting.Server)
	}
	p.line(changed, span{bold, " " + address.String()})
	if question := waiting.Question; question != nil {
		p.detail(unchanged, "rules", strings.Join(question.Rules, ", "))
		p.detail(unchanged, "message", question.Summary)
	}
	p.definitions(waiting.Changes)
}
