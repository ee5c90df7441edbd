package local

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/guard/events"
	"mcpm/providers/state"
	"mcpm/spec/diag"
	"mcpm/spec/guarding"
	"mcpm/spec/remedy"
)

const listVersion = 1

// RuleList is the output of "mcpm guard rules".
type RuleList struct {
	FormatVersion int             `json:"format_version"`
	Rules         []guarding.Rule `json:"rules"`
}

// ListRules returns the rules with the given ids, or every rule if there are no ids.
func ListRules(ids []string) (RuleList, error) {
	rules := Rules()
	var allIDs []string
	for _, rule := range rules {
		allIDs = append(allIDs, rule.ID)
	}
	for _, id := range ids {
		if !slices.Contains(allIDs, id) {
			return RuleList{}, remedy.With(fmt.Errorf("the guard has no rule %q", id),
				"%s", diag.DidYouMean(id, allIDs, `"mcpm guard rules" lists them`))
		}
	}
	return RuleList{
		listVersion,
		slices.DeleteFunc(rules, func(rule guarding.Rule) bool { return len(ids) > 0 && !slices.Contains(ids, rule.ID) }),
	}, nil
}

// Query filters events. A zero field matches every event.
type Query struct {
	Server, Rule string
	Since        time.Duration
	Limit        uint
}

// EventList holds the latest events that match a query.
type EventList struct {
	FormatVersion int            `json:"format_version"`
	Events        []events.Event `json:"events"`
	// Earlier counts the matching events that the limit left out.
	Earlier int `json:"earlier"`
}

// ListEvents returns the events in this machine's log that match the query.
func ListEvents(home state.Home, query Query) (EventList, error) {
	list := EventList{FormatVersion: listVersion, Events: []events.Event{}}
	server, now := strings.TrimPrefix(query.Server, "server."), time.Now()
	for event, err := range events.Read(home.EventsDir()) {
		switch {
		case err != nil:
			return EventList{}, err
		case server != "" && event.Server != server, query.Rule != "" && event.Rule != query.Rule,
			query.Since > 0 && now.Sub(event.Time) > query.Since:
			continue
		}
		list.Events = append(list.Events, event)
		if query.Limit > 0 && uint(len(list.Events)) > query.Limit {
			list.Events, list.Earlier = list.Events[1:], list.Earlier+1
		}
	}
	return list, nil
}
