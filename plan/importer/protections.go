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
	if isFirstImport {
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

func (im *importer) proposeConfine(s *server) {
	folders, known := im.writableFolders(s.definition)
	if !known {
		if s.Source == filesystemServer {
			im.note(addr.Server(s.name).String(), fmt.Sprintf("it gets no sandbox, since a sandbox would stop it "+
				"from writing "+
				"the files that editors and agents run, as in .vscode, .claude and .husky; if it does not need to, add a "+
				"confine block with servers = [%s] and write = [path.root], and any other folder that it edits",
				addr.Server(s.name)))
		} else if s.URL == "" && !s.firstDraft.isImage() {
			im.note("sandboxes",
				`a server whose needs are not known gets none; after some days of work, "mcpm report" proposes one`)
		}
		return
	}
	name := unusedName(s.name, "_", func(name string) bool {
		return slices.ContainsFunc(im.Stack.Confines, func(block stack.Confine) bool { return block.Name == name })
	})
	block := edit.Block{Kind: "confine", Name: name}
	block.Set("servers", edit.References("server", []string{s.name}))
	block.Set("write", edit.List(folders, edit.Text))
	if !im.Stack.Policy.RequireConfine { // The server must still start on Windows, which has no sandbox.
		block.Set("required", "false")
	}
	im.proposal.PerServer = append(im.proposal.PerServer, block)
}

// checkProtections rejects a draft that the stack's policy would refuse, or that would land in a sandbox where it
// may not work.
func (im *importer) checkProtections(d *draft) {
	if d.Direct && im.Stack.Policy.RequireGuard {
		d.reject(`the policy requires a guard, behind which the client's sign-in would not work; ` +
			`add it with "mcpm add" and run "mcpm login"`)
	}
	if _, known := im.writableFolders(d.definition); known || d.URL != "" {
		return
	}
	const remedy = `where it may not work; add it with "mcpm add", and grant what it needs`
	if im.Stack.Policy.RequireConfine {
		d.reject("the policy requires a sandbox, " + remedy)
	}
	for _, block := range im.Stack.Confines {
		if im.outline.Has("confine", block.Name) && !im.outline.Sets("confine", block.Name, "servers") {
			d.reject(fmt.Sprintf("%s would put it into a sandbox, %s", addr.Confine(block.Name), remedy))
		}
	}
}
