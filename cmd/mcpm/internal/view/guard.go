package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/apply"
	"mcpm/guard/local"
	"mcpm/spec/addr"
	"mcpm/spec/guarding"
)

var actionStyles = map[guarding.Action]style{
	guarding.Pass: faint, guarding.Warn: yellow, guarding.Redact: cyan, guarding.Ask: cyan, guarding.Block: red,
}

// Rules prints a row for each rule. For a single rule, it also prints the examples.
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
		p.Println("No events.")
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
			where = append(where, "the sum of "+Count(event.Count, "event"))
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
		p.Println(fmt.Sprintf("--limit 0 shows %s too.", Count(list.Earlier, "earlier event")))
	}
}

// Withheld prints the definitions or the message that a guard is holding back.
func (p Printer) Withheld(withheld apply.Withheld) {
	address, err := addr.Parse(withheld.Server)
	if err != nil || address.Kind() != addr.KindClient {
		address = addr.Server(withheld.Server)
	}
	p.line(changed, span{bold, " " + address.String()})
	if question := withheld.Question; question != nil {
		p.detail(unchanged, "rules", strings.Join(question.Rules, ", "))
		p.detail(unchanged, "message", question.Summary)
	}
	for _, excerpt := range withheld.Excerpts {
		p.detail(unchanged, "matched", excerpt)
	}
	p.definitions(withheld.Changes)
}
