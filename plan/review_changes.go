package plan

import (
	"cmp"
	"fmt"
	"slices"

	"mcpm/plan/policy"
	"mcpm/providers/store"
	"mcpm/spec/addr"
	"mcpm/spec/stack"
)

// PolicyObject shows what a stack accepts.
type PolicyObject struct {
	Policy  stack.Policy   `json:"policy"`
	Waivers []stack.Waiver `json:"waivers,omitempty"`
}

func (*PolicyObject) kind() addr.Kind { return addr.KindStack }

// between diffs the head against a machine that has just applied the base.
func (w *Workspace) between(base, head side, dossiers map[string]policy.ServerEvidence) ([]Change, error) {
	seen := Observed{
		Applied: base.Record, Lock: head.resolver.Current, Catalogs: base.catalogs, Dossiers: dossiers, Now: w.Supply.Now,
		Trees: map[string]store.Status{}, Packages: map[string]Trees{},
	}
	for name, pinned := range head.Pins {
		seen.Trees[head.Record.Servers[name].Package.Tree] = store.Present
		if old, had := base.Pins[name]; !had || !old.Pin.Equal(pinned.Pin) {
			after, err := w.Supply.Packages(pinned)
			if err != nil {
				return nil, damagedLock(name, err)
			}
			trees := Trees{After: after}
			if had {
				trees.Before, _ = w.Supply.Packages(old) // A damaged tree only costs the comparison.
			}
			seen.Packages[name] = trees
		}
	}
	desired := head.Desired
	desired.Rules, desired.Frozen = nil, true
	changes := Diff(desired, seen, Selection{}).Changes
	for i, change := range changes {
		// They tell what an apply would do.
		changes[i].Reasons = nil
		changes[i].Wider = slices.Concat(change.Wider, gains(change, base, head))
		// The date in a new pin is only the lock's word.
		if after, isServer := change.After.(*ServerObject); isServer && dossiers[change.Address.Name()].New {
			if evidence := dossiers[change.Address.Name()].Evidence; evidence != nil && !evidence.Top().At.IsZero() {
				after.Released = evidence.Top().At
			}
		}
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool { return encode(c.Before) == encode(c.After) })
	changes = append(changes, entryChanges(base, head)...)
	for i, change := range changes {
		changes[i].Wider = slices.Concat(change.Wider, hookGains(change, base, head, w.Supply.Now))
	}
	return slices.Concat(changes, policyChange(base, head, w)), nil
}

// gains says what a change lets a secret's source or a server do that it could not.
func gains(change Change, base, head side) []string {
	switch name := change.Address.Name(); after := change.After.(type) {
	case *SecretObject:
		before, _ := change.Before.(*SecretObject)
		return secretGains(cmp.Or(before, &SecretObject{}), after)
	case *ServerObject:
		before, _ := change.Before.(*ServerObject)
		return serverGains(cmp.Or(before, &ServerObject{}), after, base.Record.Servers[name].SecretNames(),
			head.Record.Servers[name].SecretNames())
	}
	return nil
}

func secretGains(before, after *SecretObject) (gains []string) {
	if after.From == FromCommand && !slices.Equal(before.Command, after.Command) {
		gains = append(gains, "runs a command, unconfined, on every machine")
	}
	if after.From == FromEnv && before.Env != after.Env {
		gains = append(gains, "reads "+after.Env+" from the environment")
	}
	if after.Unredacted && !before.Unredacted {
		gains = append(gains, "is not redacted in results")
	}
	return gains
}

func serverGains(before, after *ServerObject, hadSecrets, secrets []string) (gains []string) {
	elsewhere := before.URL != after.URL || before.Source != after.Source || !slices.Equal(before.Command, after.Command)
	for _, secret := range secrets {
		if elsewhere || !slices.Contains(hadSecrets, secret) {
			gains = append(gains, "is given "+addr.Secret(secret).String())
		}
	}
	for _, variable := range after.PassEnv {
		if elsewhere || !slices.Contains(before.PassEnv, variable) {
			gains = append(gains, "is given "+variable+" from the environment")
		}
	}
	for _, script := range after.Scripts {
		if !slices.Contains(before.Scripts, script) {
			gains = append(gains, "runs the install scripts of "+script)
		}
	}
	if before.Tools.Digest != "" && after.Tools.Digest == "" && after.Tools.State != "" {
		gains = append(gains, "has tools that no review sees")
	}
	if before.TLSPin != "" && after.TLSPin != before.TLSPin {
		gains = append(gains, "accepts another key than the pinned one")
	}
	return gains
}

// entryChanges says which clients gain or lose a server. An entry's content follows from its server.
func entryChanges(base, head side) []Change {
	before, after := base.entries(), head.entries()
	var changes []Change
	for address, entry := range after {
		if old, had := before[address]; !had {
			changes = append(changes, Change{Address: address, After: entry}.withAction())
		} else if old.File != entry.File {
			changes = append(changes, Change{Address: address, Before: old, After: entry}.withAction())
		}
	}
	for address, entry := range before {
		if _, kept := after[address]; !kept {
			changes = append(changes, Change{Address: address, Before: entry}.withAction())
		}
	}
	return changes
}

func (s side) entries() map[addr.Address]*EntryObject {
	entries := map[addr.Address]*EntryObject{}
	for _, server := range s.config.Servers {
		for _, client := range s.Rules.Servers[server.Name].Clients {
			entries[addr.Entry(client, server.EntryName)] = &EntryObject{File: "each user's own file"}
		}
	}
	for _, client := range s.config.Clients {
		for _, hook := range hooksOf(client) {
			entries[addr.Entry(client.ID, hook)] = &EntryObject{File: "each user's own file"}
		}
	}
	for path, file := range s.files {
		for name, entry := range file.Entries {
			for _, client := range entry.Clients {
				if file.InRepo {
					entries[addr.Entry(client, name)] = entryObject(path, entry.Value)
				}
			}
		}
	}
	return entries
}

func policyChange(base, head side, w *Workspace) []Change {
	change := Change{Address: addr.Stack(head.config.Name), Wider: head.Rules.Looser(*base.Rules, w.Supply.Now)}
	for _, name := range keysOf(head.Rules.Servers) {
		if was, is := base.Rules.Servers[name].Repository, head.Rules.Servers[name].Repository; was != "" && was != is {
			change.Wider = append(change.Wider, fmt.Sprintf("%s need no longer be built by %s", addr.Server(name), was))
		}
	}
	change.After = &PolicyObject{Policy: head.Rules.Policy, Waivers: head.Rules.Waivers}
	old := &PolicyObject{Policy: base.Rules.Policy, Waivers: base.Rules.Waivers}
	if base.config.Name != "" {
		change.Before = old
	}
	if len(change.Wider) == 0 && encode(old) == encode(change.After) {
		return nil
	}
	return []Change{change.withAction()}
}
