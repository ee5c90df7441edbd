package guard

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"mcpm/guard/behaviour/flow/label"
	"mcpm/guard/frame"
	"mcpm/guard/local"
	"mcpm/guard/pins"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/guarding"
	"mcpm/spec/sorted"
)

// Labels lists the tools of a server, or the servers of a stack, that have each label of the flow rule. That rule asks
// the user before private data leaves a session that has read untrusted text.
type Labels struct {
	Untrusted []string `json:"untrusted,omitempty"`
	Private   []string `json:"private,omitempty"`
	Sends     []string `json:"sends,omitempty"`
}

// lists returns the three lists in the order of [label.All].
func (l *Labels) lists() [len(label.All)]*[]string {
	return [...]*[]string{&l.Untrusted, &l.Private, &l.Sends}
}

// add appends a name to the list of each of the labels.
func (l *Labels) add(name string, labels label.Set) {
	for i, list := range l.lists() {
		if labels&label.All[i] != 0 {
			*list = append(*list, name)
		}
	}
}

// ToolLabels holds the labels of a server's captured tools.
type ToolLabels struct {
	Labels
	Total int `json:"total"`
}

// labelling is one side of a comparison: a record, and the captured tools of its servers.
type labelling struct {
	record   state.Record
	catalogs map[string]pins.Catalog
}

// sides returns the state before and after a plan. A server that is not captured yet is assumed to keep its tools.
func (k *Kind) sides(c *resource.Comparison) (before, after labelling) {
	before = labelling{c.Observed.Applied, map[string]pins.Catalog{}}
	after = labelling{c.Result.Record, map[string]pins.Catalog{}}
	// The sandboxes are compared after the guards, so they are not in the next record yet.
	after.record.Confines = map[string]state.Confine{}
	for _, name := range sorted.Keys(before.record.Confines, c.Desired.Record.Confines) {
		after.record.Confines[name] = before.record.Confines[name]
		if c.Selected.Has(addr.Confine(name)) {
			after.record.Confines[name] = c.Desired.Record.Confines[name]
		}
	}
	for _, name := range sorted.Keys(before.record.Servers, after.record.Servers) {
		desired, isCaptured := c.Desired.Catalogs[name]
		before.catalogs[name] = k.replacedTools[name]
		if before.record.Servers[name].Tools.Digest == c.Desired.Record.Servers[name].Tools.Digest {
			before.catalogs[name] = desired
		}
		after.catalogs[name] = before.catalogs[name]
		if isCaptured && c.Selected.Has(addr.Server(name)) {
			after.catalogs[name] = desired
		}
	}
	return before, after
}

// withLabels adds the labels to the guards' changes. It also adds a change for a guard in which only the labels differ,
// as happens when its servers' tools or grants change.
func (k *Kind) withLabels(c *resource.Comparison, changes []change.Change) (labelled []change.Change) {
	before, after := k.sides(c)
	for _, name := range sorted.Keys(before.record.Guards, after.record.Guards) {
		address := addr.Guard(name)
		index := slices.IndexFunc(changes, func(c change.Change) bool { return c.Address == address })
		if index < 0 && (!c.Selected.Has(address) || sameInputs(name, before, after)) {
			continue
		}
		planned := change.Change{
			Address: address, Before: before.object(name), After: after.object(name),
			Wider: looserLabels(name, before, after),
		}
		if index >= 0 || planned.Wider != nil || !slices.Equal(flowLines(planned.Before), flowLines(planned.After)) {
			labelled = append(labelled, planned)
		}
	}
	return labelled
}

// flowLines returns the lines that a plan shows about a guard's labels.
func flowLines(object change.Object) []change.Attribute {
	var d change.Description
	object.(*Object).describeFlow(&d)
	return d.Attributes
}

// labelTools returns the labels of each tool in a catalog. A name with two definitions gets the labels of both.
func labelTools(server label.Server, catalog pins.Catalog) map[string]label.Set {
	labels := map[string]label.Set{}
	for _, definition := range catalog.Definitions {
		if definition.Kind == pins.Tool {
			labels[definition.Name] |= server.Tool(definition.Name, frame.Value(definition.JSON)).Labels
		}
	}
	return labels
}

// sameInputs reports whether a guard's servers are sure to have the same labels on both sides. It spares a plan without
// changes the work of labelling every tool.
func sameInputs(guard string, before, after labelling) bool {
	return !slices.ContainsFunc(after.record.Guards[guard].Servers, func(name string) bool {
		return before.record.Servers[name].Tools.Digest != after.record.Servers[name].Tools.Digest ||
			!reflect.DeepEqual(local.LabelFacts(before.record, name), local.LabelFacts(after.record, name))
	})
}

// object returns a guard with its tools' labels filled in, or nil if there is no such guard. If the stack's guarded
// servers have all three labels between them, so that data could leak, [Object.Path] lists the servers with each label.
func (l labelling) object(guard string) change.Object {
	recorded, exists := l.record.Guards[guard]
	if !exists {
		return nil
	}
	object := newObject(recorded, l.record.Root).(*Object)
	var path Labels
	for _, name := range sorted.Keys(l.record.Servers) {
		if guard, _ := l.record.GuardOf(name); guard == "" || l.record.Servers[name].Disabled {
			continue
		}
		tools := labelTools(local.LabelFacts(l.record, name), l.catalogs[name])
		shown, all := ToolLabels{Total: len(tools)}, label.Set(0)
		for _, tool := range sorted.Keys(tools) {
			shown.add(tool, tools[tool])
			all |= tools[tool]
		}
		path.add(name, all)
		if len(tools) > 0 && slices.Contains(object.Servers, name) {
			if object.Labels == nil {
				object.Labels = map[string]ToolLabels{}
			}
			object.Labels[name] = shown
		}
	}
	if object.Labels != nil && path.Untrusted != nil && path.Private != nil && path.Sends != nil {
		object.Path = &path
	}
	return object
}

// maxNamed is how many tools or servers a line names for one label.
const maxNamed = 3

// abridge joins names with commas, and only counts the last ones of a long list.
func abridge(names []string) string {
	if len(names) > maxNamed+1 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamed], ", "), len(names)-maxNamed)
	}
	return strings.Join(names, ", ")
}

// describeFlow adds one line for each server, and one for [Object.Path].
func (o *Object) describeFlow(d *change.Description) {
	d.AddIf(o.StrictFlow, "asks also", "before every send after untrusted and private results")
	for _, name := range sorted.Union(sorted.Keys(o.Labels), sorted.Keys(o.Flows)) {
		tools, stated := o.Labels[name], patternsOf(o.Flows[name])
		var parts []string
		for i, list := range tools.lists() {
			switch l := label.All[i]; {
			case stated[i] != nil:
				parts = append(parts, fmt.Sprintf("%s = [%s]", l, strings.Join(stated[i], ", ")))
			case len(*list) == 0:
			case len(*list) == tools.Total:
				parts = append(parts, l.String())
			case len(*list) <= maxNamed:
				parts = append(parts, fmt.Sprintf("%s (%s)", l, strings.Join(*list, ", ")))
			default:
				parts = append(parts, fmt.Sprintf("%s (%d of %d tools)", l, len(*list), tools.Total))
			}
		}
		d.AddKeyed("flow", name+": ", cmp.Or(strings.Join(parts, ", "), "no labels"))
	}
	if o.Path != nil {
		d.Add("flow path", fmt.Sprintf("untrusted text from %s; private data from %s; out through %s",
			abridge(o.Path.Untrusted), abridge(o.Path.Private), abridge(o.Path.Sends)))
	}
}

// patternsOf returns a flow block's patterns in the order of [label.All].
func patternsOf(flow guarding.Flow) [len(label.All)]guarding.Patterns {
	return [...]guarding.Patterns{flow.Untrusted, flow.Private, flow.Sends}
}

// looserLabels lists the labels that the tools of a guard's servers lose. A label does not count as lost if the grant
// that implied it is removed too. For a new tool, the lost labels are those that would be inferred if there were no
// flow block.
func looserLabels(guard string, before, after labelling) (widenings []string) {
	for _, name := range after.record.Guards[guard].Servers {
		if oldGuard, _ := before.record.GuardOf(name); oldGuard == "" {
			continue
		}
		facts := local.LabelFacts(after.record, name)
		// The labels are worked out three times from the new grants: with the new flow block, with the old one, and with
		// none.
		inferred, earlier := facts, facts
		inferred.Flow, earlier.Flow = guarding.Flow{}, local.LabelFacts(before.record, name).Flow
		newLabels, oldLabels := labelTools(facts, after.catalogs[name]), labelTools(earlier, before.catalogs[name])
		var lost Labels
		inferredLabels := labelTools(inferred, after.catalogs[name])
		for _, tool := range sorted.Keys(newLabels) {
			expected, isKnown := oldLabels[tool]
			if !isKnown {
				expected = inferredLabels[tool]
			}
			lost.add(tool, expected&^newLabels[tool])
		}
		if len(newLabels) == 0 {
			lost = lostPatterns(earlier.Flow, facts.Flow)
		}
		for i, list := range lost.lists() {
			if *list != nil {
				widenings = append(widenings,
					fmt.Sprintf("%s loses the label %q on %s", addr.Server(name), label.All[i], abridge(*list)))
			}
		}
	}
	return widenings
}

// lostPatterns compares the old and new flow blocks of a server whose tools are not known. It assumes that inference
// could have given any label to any tool.
func lostPatterns(before, after guarding.Flow) (lost Labels) {
	for i, old := range patternsOf(before) {
		next := patternsOf(after)[i]
		if old == nil && next != nil && !next.Match("*") {
			lost.add("the tools that its flow block leaves out", label.All[i])
		}
		for _, pattern := range old {
			if !next.Match(pattern) {
				lost.add(pattern, label.All[i])
			}
		}
	}
	return lost
}
