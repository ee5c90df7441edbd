// Package secret implements the kind of resource for secret blocks.
//
// A plan tracks where each value comes from, and whether a stored value exists. It never reads a value.
package secret

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Kind implements [resource.Kind], [resource.Observer], [resource.Reviewer], [resource.Widener] and
// [resource.StatusReporter].
type Kind struct {
	// stored maps each secret that has a value to the store that holds it.
	stored map[string]secrets.Store
	// unsafeCommands says, for a brokered secret, how a server could change what its command runs.
	unsafeCommands map[string]error
}

// Declare records where each secret's value comes from.
func (*Kind) Declare(d *resource.Declaration) {
	for _, block := range d.Stack.Secrets {
		d.Record.Secrets[block.Name] = recordOf(block)
		d.Declared = append(d.Declared, resource.Instance{Address: addr.Secret(block.Name)})
	}
}

func recordOf(block stack.Secret) state.Secret {
	return state.Secret{
		Description: block.Description, Env: block.Env, Command: block.Command, Unredacted: block.Unredacted,
		Brokering: block.Brokering,
	}
}

// Bind finds the program of each secret that comes from a command.
func (*Kind) Bind(b *resource.Binding) {
	for name, secret := range b.Record.Secrets {
		secret.Command, secret.Program = b.BindCommand(addr.Secret(name), secret.Command)
		b.Record.Secrets[name] = secret
	}
}

// Observe lists the stored secrets, without opening the keychain, and checks the commands of the brokered ones.
func (k *Kind) Observe(_ context.Context, o *resource.Observation) (err error) {
	k.unsafeCommands = findUnsafeCommands(o.Workspace, o.Desired.Record)
	k.stored, err = o.Workspace.Vault(o.Desired.Record.Stack).List()
	return err
}

// Diff also checks that each server in the next record has its secrets, and that they can be brokered.
func (k *Kind) Diff(c *resource.Comparison) {
	for _, secretChange := range k.changes(c) {
		c.Add(secretChange)
	}
	c.Result.Findings = append(c.Result.Findings, brokeringFindings(c, k.unsafeCommands)...)
	missing, switchedOff := map[string]bool{}, c.Desired.SwitchedOff()
	for serverName, server := range c.Result.Record.Servers {
		for _, name := range server.SecretNames() {
			secret, kept := c.Result.Record.Secrets[name]
			if !kept {
				c.RefuseIncomplete(addr.Server(serverName), addr.Secret(name))
			} else if secret.Stored() && k.stored[name] == "" && !server.Disabled &&
				!switchedOff[addr.Server(serverName)] {
				missing[name] = true
			}
		}
	}
	for name := range missing {
		c.AddFinding(finding.Warning, finding.SecretMissing, addr.Secret(name),
			fmt.Sprintf("%s has no value in this checkout", addr.Secret(name)),
			fmt.Sprintf(`Run "mcpm secret set %s". Until then, the servers that use it do not start.`, name))
	}
}

// changes returns the changes to secrets, each with the new places that its value can go to.
func (k *Kind) changes(c *resource.Comparison) []change.Change {
	secretsOf := func(record state.Record) map[string]state.Secret { return record.Secrets }
	changes := resource.DiffMap(c, addr.Secret, secretsOf, newObject)
	for i := range changes {
		changes[i].Wider = k.Wider(c.Observed.Applied, c.Result.Record, changes[i].Address.Name())
	}
	return changes
}

// Review also marks a secret as wider if it is new and has hosts, gets a new source, or is no longer redacted.
func (k *Kind) Review(_ context.Context, r *resource.Review) error {
	for _, secretChange := range k.changes(r.Comparison) {
		if after, ok := secretChange.After.(*Object); ok {
			before, existed := secretChange.Before.(*Object)
			secretChange.Wider = append(secretChange.Wider, sourceWidenings(cmp.Or(before, &Object{}), after)...)
			for _, to := range after.Hosts {
				if !existed {
					secretChange.Wider = append(secretChange.Wider, sentTo(to))
				}
			}
		}
		r.Add(secretChange)
	}
	r.Findings = append(r.Findings, brokeringFindings(r.Comparison, nil)...)
	return nil
}

// sourceWidenings lists what is wider about where a value comes from, and about its redaction.
func sourceWidenings(before, after *Object) (widenings []string) {
	if after.From == FromCommand && !slices.Equal(before.Command, after.Command) {
		widenings = append(widenings, "runs a command, unconfined, on every machine")
	}
	if after.From == FromEnv && before.Env != after.Env {
		widenings = append(widenings, "reads "+after.Env+" from the environment")
	}
	if after.Unredacted && !before.Unredacted {
		widenings = append(widenings, "is not redacted in results")
	}
	return widenings
}

// ReportStatus marks the servers that lack a secret's value or its program.
func (*Kind) ReportStatus(s *resource.Status) error {
	for _, found := range s.Findings {
		lacking := found.Rule == finding.SecretMissing || found.Rule == finding.ProgramMissing
		if lacking && found.Address.Kind() == addr.KindSecret {
			s.Mark(change.CannotStart, resource.Addresses(addr.Server, s.Applied.UsersOf(found.Address.Name()))...)
		}
	}
	return nil
}

// List returns the secrets in a record.
func (*Kind) List(record state.Record) []resource.Instance {
	var all []resource.Instance
	for name, secret := range record.Secrets {
		all = append(all, resource.Instance{Address: addr.Secret(name), Object: newObject(secret, record.Root)})
	}
	return all
}

// Needs returns the secrets of a server.
func (*Kind) Needs(selected addr.Address, t resource.Targeting) []addr.Address {
	if selected.Kind() != addr.KindServer {
		return nil
	}
	for i := range t.Stack.Servers {
		if server := &t.Stack.Servers[i]; server.Name == selected.Name() {
			return resource.Addresses(addr.Secret, server.Secrets())
		}
	}
	return nil
}

// Baseline returns the secret's applied settings as JSON.
func (*Kind) Baseline(c change.Change, observed resource.Observed) string {
	return change.JSON(resource.Lookup(observed.Applied.Secrets, c.Address.Name()))
}

// NewObject returns an empty [Object].
func (*Kind) NewObject() change.Object { return new(Object) }
