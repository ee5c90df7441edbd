package importer

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"mcpm/plan/inventory"
	"mcpm/plan/inventory/launcher"
	"mcpm/spec/addr"
	"mcpm/spec/edit"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// server is a new server block. A draft is the block that one imported server would get by itself, with numbers for its
// secrets. Equal drafts share one block, which has the first draft's settings with names for its secrets.
type server struct {
	serverSettings
	firstDraft *draft
	name       string
	// clients lists the IDs of the clients that get the server, and from the files that its entries came from.
	clients, from []string
}

// merge adds a draft to the proposal. The draft joins an equal server, becomes a new server, or is reported as
// skipped or conflicting.
func (im *importer) merge(ctx context.Context, d *draft) error {
	if d.skipReason == "" {
		d.reject(d.whyInvalid(d.name))
	}
	if d.skipReason == "" {
		if handled, err := im.matchInStack(ctx, d); handled || err != nil {
			return err
		}
		im.checkProtections(d)
	}
	if d.skipReason != "" {
		if d.entry != nil && len(d.entry.Credentials()) > 0 {
			d.skipReason += "; its credential stays in that file"
		}
		im.skip(d.label, d.skipReason)
		return nil
	}
	var conflict string
	for _, other := range im.serversByEntryName[d.name] {
		differing := im.differences(d, other)
		if len(differing) == 0 {
			im.joinServer(other, d)
			return nil
		}
		conflict = fmt.Sprintf("%s differs from %s in %s", d.label, other.firstDraft.label, strings.Join(differing, ", "))
		if overlaps(other.clients, d.clientIDs()) {
			im.proposal.Conflicts = append(im.proposal.Conflicts, conflict+", and is not imported")
			return nil
		}
	}
	return im.addServer(ctx, d, conflict)
}

// differences lists the parts in which a draft differs from a new server, including the values of their secrets.
func (im *importer) differences(d *draft, other *server) []string {
	differing, pairs := compare(d, other.serverSettings)
	for _, pair := range pairs {
		if existing := im.secrets[pair.name]; existing.value != pair.value || existing.env != pair.env {
			differing = append(differing, pair.part)
		}
	}
	return differing
}

// addServer makes a new server of a draft. conflict, if set, says how it differs from another with the same entry name.
func (im *importer) addServer(ctx context.Context, d *draft, conflict string) error {
	added := &server{firstDraft: d, name: serverName(d.name)}
	if im.hasServer(added.name) {
		added.name = unusedName(added.name+"-"+cmp.Or(cmp.Or(d.clientIDs()...), "other"), "-", im.hasServer)
	}
	if conflict != "" {
		im.proposal.Conflicts = append(im.proposal.Conflicts,
			fmt.Sprintf("%s, so it is %s; the client's name for it stays", conflict, addr.Server(added.name)))
	}
	names := map[string]string{}
	for i, s := range d.secrets {
		var err error
		names[strconv.Itoa(i)], err = im.nameSecret(ctx, s, added.name)
		if err != nil {
			return err
		}
	}
	added.serverSettings = d.withSecrets(func(number string) string { return names[number] })
	im.servers, im.serversByEntryName[d.name] = append(im.servers, added), append(im.serversByEntryName[d.name], added)
	im.usedNames[added.name] = true
	im.joinServer(added, d)
	return nil
}

// joinServer gives a server the clients and notes of a draft that equals it.
func (im *importer) joinServer(s *server, d *draft) {
	s.clients, s.from = sorted.Union(s.clients, d.clientIDs()), sorted.Union(s.from, []string{d.from})
	for _, note := range d.notes {
		im.note(addr.Server(s.name).String(), note)
	}
	im.addClients(d)
}

// matchInStack compares a draft with the stack's servers of the same name. If the draft equals one of them or
// conflicts with one, handled is true and no new server is needed.
func (im *importer) matchInStack(ctx context.Context, d *draft) (handled bool, err error) {
	var conflict string
	for _, declared := range im.Stack.Servers {
		if declared.EntryName != d.name && (d.entry != nil || declared.Name != serverName(d.name)) {
			continue
		}
		values := map[string]string{}
		differing, err := im.differencesInStack(ctx, d, declared, values)
		if err != nil {
			return false, err
		}
		// A server without a client list keeps going to every client if it comes from a module, whose blocks cannot be
		// edited, or if the stack has no clients yet.
		reachesAll := im.hasNoClientList(declared) && (declared.Module != "" || len(declared.Clients) == 0)
		sharesClient := reachesAll || overlaps(declared.Clients, d.clientIDs()) || d.entry == nil
		if len(differing) == 0 && (sharesClient || declared.Module == "") {
			maps.Copy(im.proposal.Values, values)
			im.matchedClients[declared.Name] = sorted.Union(im.matchedClients[declared.Name], d.clientIDs())
			im.addClients(d)
			return true, nil
		}
		if sharesClient {
			conflict = fmt.Sprintf("%s differs from the stack's %s in %s, and is not imported; "+
				"rename the entry, or an apply replaces it",
				d.label, addr.Server(declared.Name), strings.Join(differing, ", "))
		}
	}
	if conflict != "" {
		im.proposal.Conflicts = append(im.proposal.Conflicts, conflict)
	}
	return conflict != "", nil
}

// differencesInStack lists the parts in which a draft differs from an existing server. If a secret of that server
// has no value and can take one from the draft, the secret's name and that value are added to values.
func (im *importer) differencesInStack(
	ctx context.Context, d *draft, declared stack.Server, values map[string]string,
) ([]string, error) {
	differing, pairs := compare(d, settingsOf(declared))
	for _, pair := range pairs {
		fits, err := im.matchesDeclaredSecret(ctx, pair, declared.Name, values)
		if err != nil {
			return nil, err
		}
		if !fits {
			differing = append(differing, pair.part)
		}
	}
	return differing, nil
}

// hasNoClientList reports whether a server has no client list, and so goes to every client of the stack.
func (im *importer) hasNoClientList(declared stack.Server) bool {
	return len(declared.Clients) == len(im.Stack.Clients) && !im.outline.Sets("server", declared.Name, "clients")
}

func overlaps(a, b []string) bool {
	return slices.ContainsFunc(a, func(item string) bool { return slices.Contains(b, item) })
}

// secretPair links a draft's secret to the name of the secret that another server has in the same argument,
// variable or header.
type secretPair struct {
	secret
	part, name string
}

// compare lists the parts in which two servers' settings differ, ignoring their secrets. It also returns the secrets
// that are at the same position in both, as pairs for the caller to compare.
func compare(d *draft, other serverSettings) (differing []string, pairs []secretPair) {
	ours, theirs := d.parts(), other.parts()
	blank := func(string) string { return "" }
	for _, part := range sorted.Keys(ours, theirs) {
		if renameSecrets(ours[part], blank) != renameSecrets(theirs[part], blank) {
			differing = append(differing, part)
			continue
		}
		for i, ref := range ours[part].Refs() {
			if number, isSecret := ref.Secret(); isSecret {
				index, _ := strconv.Atoi(number)
				name, _ := theirs[part].Refs()[i].Secret()
				pairs = append(pairs, secretPair{d.secrets[index], part, name})
			}
		}
	}
	if slices.Contains(differing, programPart) {
		return []string{programPart}, nil
	}
	return differing, pairs
}

func (im *importer) hasServer(name string) bool { return im.usedNames[name] }

// addBlocks writes the blocks of the new secrets and servers into the proposal.
func (im *importer) addBlocks() {
	im.addSecretBlocks()
	clientCount := len(im.Stack.Clients) + len(im.proposal.Clients)
	slices.SortFunc(im.servers, func(a, b *server) int { return strings.Compare(a.name, b.name) })
	hasProfiles := slices.ContainsFunc(im.servers, func(s *server) bool { return len(s.firstDraft.profiles) > 0 })
	if hasProfiles && !im.outline.Has("variable", "profile") {
		profile := edit.Block{Kind: "variable", Name: "profile"}
		profile.Set("description", edit.String("The profile whose servers are switched on; empty for all"))
		profile.Set("default", `""`)
		im.proposal.Blocks = append(im.proposal.Blocks, profile)
	}
	for _, s := range im.servers {
		block := s.block(s.name)
		if s.firstDraft.entry != nil && s.firstDraft.name != s.name {
			block.Set("entry_name", edit.String(s.firstDraft.name))
		}
		// The stack's default may be "direct", under which the server could have no guard or secret.
		if !s.Direct && im.outline.Sets("stack", im.Stack.Name, "launch") {
			block.Set("launch", edit.String(string(stack.LaunchManaged)))
		}
		if profiles := s.firstDraft.profiles; len(profiles) > 0 {
			block.Set("enabled",
				`var.profile == "" || contains(`+
					edit.List(profiles, func(name string) edit.Expression { return edit.Text(stack.Literal(name)) })+
					", var.profile)")
		}
		if len(s.clients) < clientCount {
			block.Set("clients", edit.References("client", s.clients))
		}
		block = s.withEnvironment(block)
		known, _ := profileOf(s.serverSettings)
		block.SetFlow(known.Flow())
		im.proposal.Blocks = append(im.proposal.Blocks, block)
		launch := s.firstDraft.launch
		if s.Source != "" {
			launch.Package = &launcher.Package{Source: s.Source, Version: s.Version}
		}
		im.proposal.Servers = append(im.proposal.Servers, AddedServer{
			Name: s.name, Runs: inventory.Summarize(launch), From: s.from,
		})
	}
}

// serverName turns an entry's name into a valid block name. It leaves 20 characters free, so that a client id and a
// number can be appended.
func serverName(name string) string {
	const longest = stack.MaxNameLength - 20
	name = slug(path.Base(name), "-")
	if stack.CheckName(name[:min(len(name), longest)]) != nil {
		name = "server-" + name
	}
	return strings.TrimRight(name[:min(len(name), longest)], "-")
}

// slug returns the ASCII letters and digits of text in lower case, with the separator for each run of anything else.
func slug(text, separator string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), separator)
}

// unusedName returns name, or else name with the lowest number from 2 that makes it free.
func unusedName(name, separator string, taken func(string) bool) string {
	candidate := name
	for n := 2; taken(candidate); n++ {
		candidate = name + separator + strconv.Itoa(n)
	}
	return candidate
}
