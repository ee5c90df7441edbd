package plan

import (
	"slices"

	"mcpm/guard/local"
	"mcpm/plan/policy"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/guarding"
)

// GuardObject shows a guard.
type GuardObject struct {
	Servers []string `json:"servers"`
	// Shells says that the clients' hooks follow it.
	Shells bool `json:"shells,omitempty"`
	guarding.Settings
	Judge *JudgeObject `json:"judge,omitempty"`
}

// JudgeObject shows the program that a guard runs, outside any sandbox.
type JudgeObject struct {
	Command []string `json:"command"`
	Program string   `json:"program,omitempty"`
	Timeout string   `json:"timeout"`
}

func guardObject(block state.Guard, root string) *GuardObject {
	object := &GuardObject{Servers: block.Servers, Shells: block.Shells, Settings: block.Settings}
	if judge := block.Judge; len(judge.Command) > 0 {
		object.Judge = &JudgeObject{
			Command: showTexts(judge.Command, root), Program: judge.Program, Timeout: judge.Timeout.String(),
		}
	}
	return object
}

func (*GuardObject) kind() addr.Kind { return addr.KindGuard }

// guards comes after the servers, and needs every block's final state to tell who is let out.
func (d *differ) guards() {
	names := keysOf(d.desired.Record.Guards, d.seen.Applied.Guards)
	keepSelected(d, addr.Guard, d.out.Record.Guards, d.desired.Record.Guards, d.seen.Applied.Guards)
	for _, name := range names {
		had, applied := d.seen.Applied.Guards[name]
		want, wanted := d.out.Record.Guards[name]
		if wanted == applied && encode(want) == encode(had) {
			continue
		}
		change := Change{Address: addr.Guard(name), Wider: d.looser(name)}
		if applied {
			change.Before = guardObject(had, d.out.Record.Root)
		}
		if wanted {
			change.After = guardObject(want, d.out.Record.Root)
		}
		d.add(change)
	}
}

// keepSelected fills out with the desired blocks that the plan may change, and the applied others.
func keepSelected[T any](d *differ, address func(string) addr.Address, out, desired, applied map[string]T) {
	for _, name := range keysOf(desired, applied) {
		from := desired
		if !d.selected.Has(address(name)) {
			from = applied
		}
		if block, kept := from[name]; kept {
			out[name] = block
		}
	}
}

// looser lists what gets past the named guard's servers, old and new, that did not before.
func (d *differ) looser(name string) []string {
	before, after := d.seen.Applied, d.out.Record
	var gains []string
	// A program that is new runs unconfined, also where the guard is new.
	judge := after.Guards[name].Judge.Command
	if len(judge) > 0 && !slices.Equal(judge, before.Guards[name].Judge.Command) {
		gains = append(gains, newJudge)
	}
	for _, server := range union(before.Guards[name].Servers, after.Guards[name].Servers) {
		_, stays := after.Servers[server]
		from, had := before.GuardOf(server)
		switch to, want := after.GuardOf(server); {
		case from == "" || !stays:
		case to == "":
			gains = append(gains, addr.Server(server).String()+" is no longer guarded")
		case to == name:
			gains = append(gains, policy.LooserGuard(had.Settings, want.Settings, local.Rules(), d.seen.Now)...)
			gains = append(gains, looserJudge(had.Judge, want.Judge)...)
		}
	}
	if d.keepsHook() {
		gains = append(gains, looserShells(name, before, after, d.seen.Now)...)
	}
	return union(gains)
}

const newJudge = "runs a new judge, unconfined"

func looserJudge(old, next state.Judge) []string {
	switch {
	case len(next.Command) == 0 && len(old.Command) > 0:
		return []string{"no longer has a judge"}
	case !slices.Equal(old.Command, next.Command):
		return []string{newJudge}
	case next.Timeout < old.Timeout:
		return []string{"gives its judge less time"}
	}
	return nil
}
