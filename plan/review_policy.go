package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/spec/addr"
	"mcpm/spec/stack"
)

// policyObject is a stack's policy and waivers as a review shows them. They are not a resource, since an apply does
// not record them.
type policyObject struct {
	Policy  stack.Policy   `json:"policy"`
	Waivers []stack.Waiver `json:"waivers,omitempty"`
}

func (o *policyObject) Describe(d *change.Description) {
	d.Headline[0] = "policy"
	d.AddPolicy(o.Policy)
	for _, waiver := range o.Waivers {
		covered := slices.Clone(waiver.Servers)
		for _, skill := range waiver.Skills {
			covered = append(covered, addr.Skill(skill).String())
		}
		d.AddKeyed("waiver", fmt.Sprintf("%s for %s until %s: %s", waiver.Rule, strings.Join(covered, ", "),
			waiver.Until.Format(time.DateOnly), waiver.Reason), "")
	}
}

// policyChange returns the change to the stack's policy, if there is one.
func policyChange(base, head resource.Desired, now time.Time) []change.Change {
	before := &policyObject{Policy: base.Rules.Policy, Waivers: base.Rules.Waivers}
	after := &policyObject{Policy: head.Rules.Policy, Waivers: head.Rules.Waivers}
	c := change.Change{Address: addr.Stack(head.Stack.Name), After: after, Wider: head.Rules.Loosenings(*base.Rules, now)}
	// A server's repository attribute says where it must be built, so removing or changing it loosens a check too.
	c.Wider = append(c.Wider, head.Rules.DroppedRepositories(*base.Rules)...)
	if base.Stack.Name != "" {
		c.Before = before
	}
	if len(c.Wider) == 0 && change.EqualJSON(before, after) {
		return nil
	}
	return []change.Change{c.InferAction()}
}
