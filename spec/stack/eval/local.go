package eval

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/sorted"
	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
)

// localFile holds one person's settings from stack.local.hcl.
type localFile struct {
	// values holds the variables that the file sets.
	values           hclsyntax.Attributes
	clients, secrets map[string]*hclsyntax.Block
	// blocks holds the guard and confine blocks, by kind and name.
	blocks map[string]map[string]*hclsyntax.Block
}

// These describe the blocks of the local file. localClientBlock is for a client that the team lists too, and
// addedClientBlock for one that it does not.
var (
	localClientBlock = blockKind{name: "local client", attributes: []string{"path"}}
	addedClientBlock = blockKind{name: "local client", attributes: []string{"path", "scope", "servers"}}
	localSecretBlock = blockKind{name: "local secret", attributes: []string{"brokered"}}
)

// readLocal sorts the contents of stack.local.hcl into e.local, without evaluating them.
func (e *evaluator) readLocal(body *hclsyntax.Body) {
	e.local = localFile{
		values: body.Attributes, clients: map[string]*hclsyntax.Block{}, secrets: map[string]*hclsyntax.Block{},
		blocks: map[string]map[string]*hclsyntax.Block{"guard": {}, "confine": {}},
	}
	for _, name := range sorted.Keys(body.Attributes) {
		if e.declared["variable"][name] == nil {
			e.Fail(body.Attributes[name].NameRange, fmt.Sprintf("Unknown variable %q", name),
				e.undeclaredAdvice("variable", name))
		}
	}
	for _, block := range body.Blocks {
		switch block.Type {
		case "client":
			e.declareBlock(block, named, e.local.clients)
		case "guard", "confine":
			e.declareBlock(block, named, e.local.blocks[block.Type])
		case "secret":
			e.declareBlock(block, named, e.local.secrets)
			e.checkBody(block, localSecretBlock)
		default:
			e.Fail(block.TypeRange, fmt.Sprintf("A %q block cannot be in %s", block.Type, stack.LocalFileName),
				"This file holds only NAME = VALUE for a variable, and client, secret, guard and confine blocks. "+
					"Move the block to "+stack.FileName+`, or to your personal stack with "mcpm -g add".`)
		}
	}
	e.checkDeclared("secret", e.local.secrets)
}

// checkDeclared reports the local file's blocks of a kind that the stack does not have.
func (e *evaluator) checkDeclared(kind string, blocks map[string]*hclsyntax.Block) {
	for _, name := range sorted.Keys(blocks) {
		if e.declared[kind][name] == nil {
			e.Fail(blocks[name].LabelRanges[0], fmt.Sprintf("Unknown %s %q", kind, name), e.undeclaredAdvice(kind, name))
		}
	}
}

// decodeLocal evaluates the blocks that add to the team's stack, which must be complete. It also applies the user's
// switches.
func (e *evaluator) decodeLocal() {
	teamClientCount := len(e.stack.Clients)
	for _, id := range sorted.Keys(e.local.clients) {
		if block := e.local.clients[id]; e.declared["client"][id] == nil {
			e.checkBody(block, addedClientBlock)
			e.addLocalClient(block, teamClientCount)
		} else {
			e.checkBody(block, localClientBlock)
		}
	}
	for i := range e.stack.Servers {
		server := &e.stack.Servers[i]
		on, isSet := e.Switches[server.Name]
		server.SwitchedOn, server.SwitchedOff = on && !server.Enabled, isSet && !on
		server.Enabled = server.Enabled || on
		if server.SwitchedOn && !server.EnabledIsPersonal {
			// Its entry goes into the user's own files, where only mcpm can keep it to this project.
			server.Launch = stack.LaunchManaged
		}
		e.stack.HasPersonalValues = e.stack.HasPersonalValues || server.SwitchedOn
	}
	e.decodeLocalGuards()
	e.decodeLocalConfines()
	e.stack.HasPersonalValues = e.stack.HasPersonalValues ||
		len(e.local.clients)+len(e.local.blocks["guard"])+len(e.local.blocks["confine"]) > 0
}

// addLocalClient adds a client that the team does not list, after the team's clients. It gets the servers that its
// block names, or else the servers that all the team's clients get.
func (e *evaluator) addLocalClient(block *hclsyntax.Block, teamClientCount int) {
	id, attrs := block.Labels[0], block.Body.Attributes
	client := stack.Client{ID: id, Scope: e.clientScope(block), IsLocal: true, Range: block.DefRange()}
	client.Path = e.Path(attrs["path"], attribute.Allow(attribute.Path))
	client.PathIsLocal = client.Path != ""
	e.stack.Clients = append(e.stack.Clients, client)
	listed := e.blockList(attrs["servers"], "server", e.names("server"))
	for i, server := range e.stack.Servers {
		teamClients := slices.DeleteFunc(slices.Clone(server.Clients), func(other string) bool {
			return e.declared["client"][other] == nil
		})
		if slices.Contains(listed, server.Name) && (attrs["servers"] != nil || len(teamClients) == teamClientCount) {
			e.stack.Servers[i].Clients = sorted.Union(server.Clients, []string{id})
		}
	}
}
