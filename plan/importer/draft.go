package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/plan/inventory"
	"mcpm/plan/inventory/launcher"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/spec/stack"
)

// draft is a client entry translated into a server's settings. Its secrets have no names yet, so the draft
// refers to each of them by its index in the secrets field.
type draft struct {
	serverSettings
	// entry is nil for a server that appears only in getmcpm's files.
	entry *inventory.Entry
	// name is the entry's name, label identifies the entry in messages, and from is the path of its file.
	name, label, from string
	clients           []stack.Client
	// launch is the entry's command or URL, without any wrapper around it.
	launch  launcher.Launch
	secrets []secret
	// profiles lists the getmcpm profiles that enable the server.
	profiles []string
	notes    []string
	// skipReason says why the entry cannot be imported. It is empty if the entry can be.
	skipReason string
}

// reject marks the draft as not importable. Only the first reason is kept.
func (d *draft) reject(why string) { d.skipReason = cmp.Or(d.skipReason, why) }

func (d *draft) addNote(text string) { d.notes = append(d.notes, text) }

func (d *draft) clientIDs() []string {
	ids := make([]string, len(d.clients))
	for i, client := range d.clients {
		ids[i] = client.ID
	}
	return ids
}

// draftOf translates a client's entry. If it cannot be imported, the draft's skipReason says why.
func (im *importer) draftOf(e inventory.Entry) *draft {
	from := im.shortPath(e.File.Path)
	d := &draft{
		entry: &e, name: e.Name, label: fmt.Sprintf("%q in %s", e.Name, from), from: from, launch: launcher.Parse(e.Entry),
	}
	if d.launch.Manager == launcher.MCPMSh {
		im.resolveMCPMSh(d)
	}
	checkEntry(d)
	im.chooseClients(d)
	if d.skipReason != "" {
		return d
	}
	im.noteIgnored(d, e)
	translator := im.translatorFor(d)
	if d.launch.URL != "" {
		translator.translateRemote()
	} else {
		translator.translateLocal()
	}
	im.applyGetmcpmPin(d)
	im.checkClients(d)
	return d
}

// checkEntry rejects an entry that is disabled, malformed or tied to its client, and notes any wrapper around it.
func checkEntry(d *draft) {
	entry := d.entry
	// An entry with a URL but no type is unambiguous, and other clients that read the same file accept it.
	onlyUntyped := entry.OnlyLacksType()
	switch {
	case entry.Disabled:
		d.reject("it is switched off; switch it on and import again")
	case onlyUntyped:
		d.addNote(fmt.Sprintf("%s has no type, which the apply adds", d.label))
	case len(entry.Problems) > 0:
		d.reject(strings.Join(entry.Problems, "; "))
	case d.launch.Command+d.launch.URL == "":
		d.reject("it has neither a command nor a URL")
	case len(entry.DirectOnlyKeys) > 0:
		d.reject("its " + strings.Join(entry.DirectOnlyKeys, " and ") +
			" works only if the client itself starts the server")
	}
	if d.launch.Guarded {
		d.addNote(
			"the guard that wrapped it is left out, with its pins and sandbox; guard and confine blocks take its place")
	}
	if d.launch.Manager != "" {
		d.addNote(string(d.launch.Manager) +
			" still chooses and starts the server behind it, which is therefore not pinned")
	}
}

// checkClients rejects a draft if a client could not accept its new entry, or would merge that entry with another
// of the same name.
func (im *importer) checkClients(d *draft) {
	for _, block := range d.clients {
		client, _ := clients.Lookup(block.ID)
		format := client.Format(block.Scope)
		if err := format.CheckName(d.name); err != nil {
			d.reject("mcpm cannot write an entry of that name; rename it and import again")
		}
		if d.Direct {
			im.checkDirect(d, format)
		}
		duplicate := slices.IndexFunc(im.unmanagedByName[d.name], func(other inventory.Entry) bool {
			elsewhere := other.File.Scope != block.Scope && slices.Contains(other.File.Clients, block.ID)
			return elsewhere && block.Scope == stack.ScopeProject
		})
		if duplicate >= 0 && client.MergesScopes() {
			d.reject(fmt.Sprintf(
				"%s mixes the project's entry with the one of that name in %s; keep one of them and import again",
				client.Title, im.shortPath(im.unmanagedByName[d.name][duplicate].File.Path)))
		}
	}
}

// resolveMCPMSh replaces the command "mcpm run NAME" of mcpm.sh with the command that servers.json gives for NAME.
func (im *importer) resolveMCPMSh(d *draft) {
	file, _ := disk.Read(filepath.Join(im.ws.Machine.Home, ".config", "mcpm", "servers.json"))
	var servers map[string]clients.Entry
	_ = json.Unmarshal(file.Data, &servers) // An unreadable file defines no servers.
	entry, known := servers[d.launch.Args[1]]
	if !known || d.launch.Args[0] != "run" {
		d.reject("mcpm.sh starts it, and ~/.config/mcpm/servers.json does not give its command")
		return
	}
	d.launch = launcher.Parse(entry)
	d.addNote("mcpm.sh keeps its own copy, with any credential, in ~/.config/mcpm/servers.json")
}
