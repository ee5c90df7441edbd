package plan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"mcpm/plan/pinning"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

const (
	interrupted       = "an apply was interrupted"
	interruptedRemedy = `Run "mcpm apply" to undo it and apply again, or "mcpm rollback" only to undo it.`
)

// differ gathers a [Changeset].
type differ struct {
	desired  Desired
	seen     Observed
	selected Selection
	// pins starts as the lock and ends as what it should be.
	pins pinning.Set
	out  Changeset
}

// Diff returns what must change for the selected resources to be as desired.
// It does no I/O and alters none of its arguments.
func Diff(desired Desired, seen Observed, selected Selection) Changeset {
	d := differ{desired: desired, seen: seen, selected: selected, pins: seen.Lock.Set()}
	d.out.Record = state.NewRecord(desired.Record.Root, desired.Record.Stack)
	d.out.Findings = slices.Clone(desired.Findings)

	for _, name := range keysOf(desired.Record.Secrets, seen.Applied.Secrets) {
		d.secret(name)
	}
	for _, name := range union(keysOf(desired.Record.Servers, seen.Applied.Servers), keysOf(d.pins)) {
		d.server(name)
	}
	for _, path := range keysOf(desired.Record.Files, seen.Applied.Files) {
		d.file(path)
	}
	d.out.Lock = seen.Lock.Writes(d.pins, false)

	if desired.Rules != nil {
		d.out.Findings = append(d.out.Findings, desired.Rules.Judge(seen.Dossiers, seen.Now)...)
	}
	d.noteMissingSecrets()
	if seen.Interrupted {
		d.note(finding.Warning, finding.InterruptedApply, addr.Stack(desired.Record.Stack),
			interrupted+", so some clients may have changed and others not", interruptedRemedy)
	}
	d.out.Report = NewReport(d.out.Changes, d.out.Findings)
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
			if set || noted[name] || server.Disabled || !d.out.Record.Secrets[name].Stored() {
				continue
			}
			noted[name] = true
			d.note(finding.Warning, finding.SecretMissing, addr.Secret(name),
				fmt.Sprintf("%s has no value in this checkout", addr.Secret(name)),
				fmt.Sprintf(`Run "mcpm secret set %s". Until then, the servers that use it do not start.`, name))
		}
	}
}

func (d *differ) note(severity finding.Severity, rule finding.Rule, address addr.Address, message, remedy string) {
	d.out.Findings = append(d.out.Findings, finding.Finding{Rule: rule, Severity: severity, Address: address, Message: message, Remedy: remedy})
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
