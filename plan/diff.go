package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

const (
	interrupted       = "an apply was interrupted"
	interruptedRemedy = `Run "mcpm apply" to undo it and apply again, or "mcpm rollback" only to undo it`
)

// differ gathers a [Changeset].
type differ struct {
	desired  Desired
	seen     Observed
	selected Selection
	// pins, modules and captures start as the lock and end as what it should be.
	pins, modules pinning.Set
	captures      pinning.Captures
	out           Changeset
	// fromRunner names the servers that take the place of an entry with npx or the like.
	fromRunner []string
}

// Diff returns what must change for the selected resources to be as desired.
// It does no I/O and alters none of its arguments.
func Diff(desired Desired, seen Observed, selected Selection) Changeset {
	d := differ{
		desired: desired, seen: seen, selected: selected, pins: seen.Lock.Set(), modules: seen.Lock.Modules(),
		captures: seen.Lock.Captures(),
	}
	d.out.Record = state.NewRecord(desired.Record.Root, desired.Record.Stack)
	d.out.Findings = slices.Clone(desired.Findings)

	for _, name := range union(keysOf(desired.Record.Modules, seen.Applied.Modules), keysOf(d.modules)) {
		d.module(name)
	}
	for _, name := range keysOf(desired.Record.Secrets, seen.Applied.Secrets) {
		d.secret(name)
	}
	for _, name := range union(keysOf(desired.Record.Servers, seen.Applied.Servers), keysOf(d.pins), keysOf(d.captures)) {
		d.server(name)
	}
	d.guards()
	d.confines()
	for _, path := range keysOf(desired.Record.Files, seen.Applied.Files) {
		d.file(path)
	}
	for _, entry := range seen.Imported {
		d.imported(entry)
	}
	d.strangers()
	d.out.Lock = seen.Lock.Writes(d.pins, d.modules, d.captures, false)

	var loads []policy.ContextSize
	if desired.judges() {
		dossiers := desired.judged(seen.Dossiers, seen.Lock.Captures(), seen.Applied)
		for _, name := range d.fromRunner {
			if dossier, judged := dossiers[name]; judged {
				dossier.ReplacesRunner = true
				dossiers[name] = dossier
			}
		}
		d.out.Findings, loads = append(d.out.Findings, desired.Rules.Judge(dossiers, seen.Now)...), desired.Rules.Loads(dossiers)
	}
	d.noteMissingSecrets()
	d.noteObstacles()
	d.refuseDangling()
	if seen.Interrupted {
		d.note(finding.Warning, finding.InterruptedApply, addr.Stack(desired.Record.Stack),
			interrupted+", so some clients may have changed and others not", interruptedRemedy+".")
	}
	d.out.Report = NewReport(d.out.Changes, d.out.Findings)
	d.out.Tools = loads
	return d.out
}

func (d *differ) secret(name string) {
	address := addr.Secret(name)
	want, wanted := d.desired.Record.Secrets[name]
	had, applied := d.seen.Applied.Secrets[name]
	if !d.selected.Has(address) {
		want, wanted = had, applied
	}
	change := Change{Address: address}
	if applied {
		change.Before = secretObject(had, d.out.Record.Root)
	}
	if wanted {
		change.After = secretObject(want, d.out.Record.Root)
		d.out.Record.Secrets[name] = want
	}
	if wanted != applied || encode(want) != encode(had) {
		d.add(change)
	}
}

// add records a change, with the action that follows from its two sides.
func (d *differ) add(change Change) {
	d.out.Changes = append(d.out.Changes, change.withAction())
}

func (d *differ) noteMissingSecrets() {
	noted := map[string]bool{}
	for _, server := range d.out.Record.Servers {
		for _, name := range server.SecretNames() {
			_, set := d.seen.Secrets[name]
			secret, declared := d.out.Record.Secrets[name]
			if set || noted[name] || server.Disabled || !declared || !secret.Stored() {
				continue
			}
			noted[name] = true
			d.note(finding.Warning, finding.SecretMissing, addr.Secret(name),
				fmt.Sprintf("%s has no value in this checkout", addr.Secret(name)),
				fmt.Sprintf(`Run "mcpm secret set %s". Until then, the servers that use it do not start.`, name))
		}
	}
}

// refuseDangling stops a narrowed plan from taking away what the rest still needs.
func (d *differ) refuseDangling() {
	if d.selected.only == nil {
		return
	}
	record := d.out.Record
	refuse := func(user, needed addr.Address) {
		d.note(finding.Error, finding.TargetIncomplete, user,
			fmt.Sprintf("%s is left as it is, and would break without %s as it was", user, needed),
			"Target it too, or apply without --target.")
	}
	for name, server := range record.Servers {
		if block, _ := d.desired.Record.ConfineOf(name); block != "" && d.selected.Has(addr.Server(name)) &&
			!slices.Contains(record.Confines[block].Servers, name) {
			refuse(addr.Confine(block), addr.Server(name))
		}
		if block, _ := d.desired.Record.GuardOf(name); block != "" && d.selected.Has(addr.Server(name)) &&
			!slices.Contains(record.Guards[block].Servers, name) {
			refuse(addr.Guard(block), addr.Server(name))
		}
		for _, secret := range server.SecretNames() {
			if _, kept := record.Secrets[secret]; !kept {
				refuse(addr.Server(name), addr.Secret(secret))
			}
		}
	}
	d.refuseDanglingEntries(refuse)
}

func (d *differ) refuseDanglingEntries(refuse func(user, needed addr.Address)) {
	record := d.out.Record
	for _, file := range record.Files {
		for key, entry := range file.Entries {
			name := entry.ServerName(key)
			server, kept := record.Servers[name]
			_, was := d.seen.Applied.Servers[name]
			if was && startsServer(entry.Value, record.Stack, name) &&
				(!kept || server.Remote != nil && !server.Bridged || server.Direct) {
				refuse(addr.Entry(entry.Clients[0], key), addr.Server(name))
			}
		}
	}
}

func (d *differ) note(severity finding.Severity, rule finding.Rule, address addr.Address, message, remedy string) {
	d.out.Findings = append(d.out.Findings, finding.Finding{
		Rule: rule, Severity: severity, Address: address, Message: message, Remedy: remedy,
	})
}

// encode is how stored values are compared: two that are stored alike are equal.
func encode[T any](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("%T cannot be stored: %v", value, err))
	}
	return string(data)
}

// keysOf returns the keys of all the maps, sorted and without repeats.
func keysOf[M ~map[string]V, V any](all ...M) []string {
	var keys []string
	for _, one := range all {
		keys = slices.AppendSeq(keys, maps.Keys(one))
	}
	return union(keys)
}

func union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
