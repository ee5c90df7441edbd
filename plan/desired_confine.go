package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

func (t *translation) site() grants.Site {
	return grants.Site{Machine: t.Machine, Home: t.Home, Root: t.Root(), Record: t.desired.Record}
}

// addConfine comes before the servers, since a sandbox decides how an image is installed.
func (t *translation) addConfine(declared stack.Confine) {
	support := t.support()
	block := state.Confine{
		Servers:  append([]string{}, declared.Servers...),
		Tier:     declared.Tier,
		Read:     t.grants(declared, declared.Read),
		Write:    t.grants(declared, declared.Write),
		Network:  declared.Network,
		Optional: declared.Optional,
		Level:    string(support.Level),
		ABI:      support.ABI,
	}
	if block.Tier == stack.Project {
		block.Project = t.site().NewProject()
	}
	t.desired.Record.Confines[declared.Name] = block
}

func (t *translation) grants(declared stack.Confine, paths []stack.Text) []state.Grant {
	var granted []state.Grant
	for _, path := range t.bindHome(paths) {
		grant, err := t.site().NewGrant(path)
		if err != nil {
			t.refuse(declared.Range, "Cannot grant a path of "+addr.Confine(declared.Name).String(),
				err.Error()+". Correct the path.")
		}
		granted = append(granted, grant)
	}
	slices.SortFunc(granted, func(a, b state.Grant) int { return strings.Compare(string(a.Path), string(b.Path)) })
	return slices.Compact(granted)
}

// completeConfines adds what follows from the servers and the clients' files.
func (t *translation) completeConfines() {
	record := &t.desired.Record
	if len(record.Confines) == 0 {
		return
	}
	for _, place := range t.site().Hidden() {
		resolved, _ := disk.Resolve(place) // One that cannot be followed is hidden by its name.
		record.Hidden = append(record.Hidden, place, cmp.Or(resolved, place))
	}
	record.Hidden = union(record.Hidden)
	for _, name := range keysOf(record.Confines) {
		block := record.Confines[name]
		for _, server := range block.Servers {
			block.Runtimes = union(block.Runtimes, t.site().Runtimes(record.Servers[server], record.Hidden))
		}
		record.Confines[name] = block
		t.noteGaps(name)
	}
}

// noteGaps says which of a block's guarantees do not hold on this machine.
func (t *translation) noteGaps(name string) {
	block, address, support := t.desired.Record.Confines[name], addr.Confine(name), t.support()
	sandbox, missing, err := t.site().Sandbox(block)
	if err != nil {
		return // The path has been refused already.
	}
	for _, path := range missing {
		t.note(finding.Warning, finding.GrantMissing, address,
			fmt.Sprintf("%s grants %s, which does not exist", address, path),
			"Make it, or grant the folder above it. Until then its servers cannot.")
	}
	for _, file := range t.site().UnconfinedCode() {
		if grants.Covers(sandbox.Write, file) {
			t.note(finding.Warning, finding.ConfineGap, address,
				fmt.Sprintf("%s has the gap unconfined-code here: it can write beside %s, which mcpm runs unconfined, and "+
					"so change what that loads", address, file),
				"Move that file out of the grant, or narrow the grant.")
		}
	}
	if slices.ContainsFunc(block.Servers, func(name string) bool {
		return t.desired.Record.Servers[name].UnderEngine()
	}) {
		t.noteEach(address, confine.EngineGaps(sandbox),
			"Grant less, or use Linux with user namespaces, where an image needs no engine.")
	}
	if !slices.ContainsFunc(block.Servers, t.usesOwnSandbox) {
		return
	}
	switch {
	case !support.Guards(sandbox):
		t.note(finding.Warning, finding.ConfineUnavailable, address,
			fmt.Sprintf("%s cannot be had here, so its servers do not start: %s", address, confine.CannotGuard),
			confine.CannotGuardRemedy+".")
	case support.Level != confine.None:
		t.noteEach(address, support.Gaps(sandbox), gapRemedy(support))
	case block.Optional:
		t.note(finding.Warning, finding.ConfineUnavailable, address,
			fmt.Sprintf("%s does nothing here, and its servers run unconfined: %s", address, support.Why), gapRemedy(support))
	default:
		t.note(finding.Warning, finding.ConfineUnavailable, address,
			fmt.Sprintf("%s cannot be had here, so its servers do not start: %s", address, support.Why),
			gapRemedy(support)+" With required = false they start unconfined.")
	}
}

func (t *translation) noteEach(address addr.Address, gaps []confine.Gap, remedy string) {
	for _, gap := range gaps {
		t.note(finding.Warning, finding.ConfineGap, address,
			fmt.Sprintf("%s has the gap %s here: %s", address, gap.Name, gap.Effect), remedy)
	}
}

func gapRemedy(support confine.Support) string {
	if support.Remedy == "" {
		return "This system's sandbox can do no more."
	}
	return support.Remedy
}

// usesOwnSandbox is false for a server that does not run here, or runs under a container engine.
func (t *translation) usesOwnSandbox(name string) bool {
	server, recorded := t.desired.Record.Servers[name]
	return recorded && !server.Disabled && server.Remote == nil && !server.UnderEngine()
}
