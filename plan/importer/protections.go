package importer

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/spec/addr"
	"mcpm/spec/edit"
	"mcpm/spec/stack"
)

// DefaultGuard returns the block that guards every server of a new stack.
func DefaultGuard() edit.Block {
	guard := edit.Block{Kind: "guard", Name: "default"}
	guard.Set("mode", `"enforce"`)
	return guard
}

// proposeProtections proposes a guard, a policy and sandboxes for the new servers. Existing servers are not
// affected.
func (im *importer) proposeProtections() {
	isFirstImport := len(im.Stack.Servers) == 0 && len(im.servers) > 0
	im.proposeGuard(isFirstImport)

	policy, hasPolicy := edit.Block{Kind: "policy"}, im.outline.Has("policy", "")
	if isFirstImport && !im.ws.Personal {
		policy.Set("unmanaged", edit.String(string(stack.Warn)))
	}
	im.importPolicy(&policy, hasPolicy)
	if !hasPolicy && !policy.Empty() {
		im.proposal.StackWide = append(im.proposal.StackWide, policy)
	}
	for _, s := range im.servers {
		im.proposeConfine(s)
	}
}

// proposeGuard proposes a guard for the new servers, unless one already covers every unlisted server. A first import
// gets such a guard, and a later one gets a guard that lists its servers.
func (im *importer) proposeGuard(isFirstImport bool) {
	var guarded, direct []string
	for _, s := range im.servers {
		if s.Direct {
			direct = append(direct, addr.Server(s.name).String())
		} else {
			guarded = append(guarded, s.name)
		}
	}
	if len(direct) > 0 {
		im.note(strings.Join(direct, ", "),
			`a URL that the client may be signed in to gets no guard; `+
				`to guard one, delete its launch line and run "mcpm login"`)
	}
	switch {
	case slices.ContainsFunc(im.Stack.Guards, func(guard stack.Guard) bool { return guard.CoversUnlisted }):
	case isFirstImport && len(im.Stack.Guards) == 0:
		im.proposal.StackWide = append(im.proposal.StackWide, DefaultGuard())
	case len(guarded) > 0:
		taken := func(name string) bool {
			return slices.ContainsFunc(im.Stack.Guards, func(guard stack.Guard) bool { return guard.Name == name })
		}
		guard := DefaultGuard()
		guard.Name = unusedName("imported", "_", taken)
		guard.Set("servers", edit.References("server", guarded))
		im.proposal.PerServer = append(im.proposal.PerServer, guard)
	}
}

// checkProtections rejects a draft that the stack's policy would refuse, or that would land in a sandbox where it
// may not work.
func (im *importer) checkProtections(d *draft) {
	if d.Direct && im.Stack.Policy.RequireGuard {
		d.reject(`the policy requires a guard, behind which the client's sign-in would not work; ` +
			`add it with "mcpm add" and run "mcpm login"`)
	}
	// A URL needs no sandbox, and a server whose needs are known will work in one.
	if needs, found := im.needsOf(d.serverSettings); found && len(needs.Doubts) == 0 || d.URL != "" {
		return
	}
	const remedy = `where it may not work; add it with "mcpm add", and grant what it needs`
	if im.target().RequiresConfine() {
		d.reject("the policy requires a sandbox, " + remedy)
	}
	if block, found := im.target().CatchAll(); found {
		d.reject(fmt.Sprintf("%s would put it into a sandbox, %s", addr.Confine(block.Name), remedy))
	}
}
