package client

import (
	"slices"

	"mcpm/plan/change"
	"mcpm/providers/clients"
	"mcpm/spec/addr"
)

// Widenings lists what a client can newly do when its allow-list or its shell hook changes from before to after. It
// returns nothing for any other resource. Either object may be nil.
//
// It compares the entries as the file holds them, and not two records, because a rollback also restores a list that
// someone wrote by hand.
func Widenings(address addr.Address, before, after change.Object) []string {
	old, existed := before.(*Object)
	next, _ := after.(*Object)
	switch {
	case !existed:
		return nil
	case address.EntryName() == clients.ShellHook && next == nil:
		return []string{"the gate no longer covers this client's own shell"}
	case address.EntryName() == clients.AllowList:
		client, _ := clients.Lookup(address.Name())
		return allowListWidenings(client, old, next)
	}
	return nil
}

func allowListWidenings(client *clients.Client, old, next *Object) (widenings []string) {
	dialect := client.AllowList()
	admitsAll := func(list *Object) bool { return list == nil || dialect.NamesOnly && len(list.Admits) == 0 }
	if admitsAll(old) {
		return nil
	}
	if admitsAll(next) {
		return []string{"this client starts servers that are not in the stack"}
	}
	// The list for a stack without servers may hold a placeholder, which admits nothing.
	notNew := slices.Concat(old.Admits, dialect.Entry(nil).Admits)
	for _, item := range next.Admits {
		if !slices.ContainsFunc(notNew, item.Equal) {
			widenings = append(widenings, "this client may start "+describeAdmission(item))
		}
	}
	return widenings
}

func describeAdmission(item clients.Admission) string {
	return item.Name + change.QuoteAll(item.Command) + item.URL
}
