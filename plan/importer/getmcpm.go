package importer

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpm/providers/clients/yaml"
	"mcpm/spec/credential"
	"mcpm/spec/edit"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

const (
	getmcpmName = "getmcpm"
	getmcpmFile = "mcpm.yaml"
	getmcpmLock = "mcpm-lock.yaml"
)

// getmcpm holds the stack file and the lock file of getmcpm, an unrelated tool whose command is also called mcpm.
type getmcpm struct {
	stack struct {
		Version string
		Policy  map[string]string
		Servers map[string]getmcpmServer
	}
	lock struct {
		Version int                   `yaml:"lockfileVersion"`
		Servers map[string]getmcpmPin `yaml:"servers"`
	}
}

type getmcpmServer struct {
	Version, URL string
	Profiles     []string
	Env          map[string]struct {
		Required, Secret bool
		Default          *string
	}
}

type getmcpmPin struct {
	Version, Identifier string
	Kind                string `yaml:"registryType"`
	NPM                 struct {
		Version string `yaml:"npmVersion"`
	} `yaml:"npmIntegrity"`
}

func (im *importer) readGetmcpm() {
	g := &im.getmcpm
	if !readYAML(im, getmcpmFile, &g.stack, func() bool { return g.stack.Version == "1" }) {
		return
	}
	if readYAML(im, getmcpmLock, &g.lock, func() bool { return g.lock.Version == 1 }) && len(im.Stack.Servers) == 0 {
		im.note(getmcpmLock,
			`its versions are kept; its scores, hashes and provenance are not, since "mcpm lock" proves them again`)
	}
}

// readYAML decodes a file into a value and reports whether it succeeded. It leaves the value empty if the file is
// missing, malformed or of an unknown version.
func readYAML[T any](im *importer, name string, into *T, isSupportedVersion func() bool) bool {
	file, err := im.ws.Repo.Read(filepath.Join(im.ws.Root(), name))
	if file.Exists {
		err = yaml.Decode(file.Data, into)
	}
	switch {
	case errors.Is(err, yaml.ErrShape):
		im.skip(name, "it is not YAML in getmcpm's format")
	case err != nil:
		im.skip(name, strings.SplitN(err.Error(), "\n", 2)[0])
	case !file.Exists:
	case !isSupportedVersion():
		im.skip(name, "its format's version is not 1")
	default:
		return true
	}
	*into = *new(T)
	return false
}

// applyGetmcpmPin copies the locked version and the profiles to the draft of an entry that getmcpm installed.
func (im *importer) applyGetmcpmPin(d *draft) {
	declared, listed := im.getmcpm.stack.Servers[d.name]
	if !listed {
		return
	}
	d.profiles = declared.Profiles
	if pin := im.getmcpm.lock.Servers[d.name]; d.Version == "" && d.Source == pin.Kind+":"+pin.Identifier {
		d.Version = cmp.Or(pin.NPM.Version, pin.Version)
	}
}

// getmcpmDrafts returns a draft for each server of getmcpm's that is neither in the stack nor among the imported
// entries.
func (im *importer) getmcpmDrafts() []*draft {
	var drafts []*draft
	for _, name := range sorted.Keys(im.getmcpm.stack.Servers) {
		// Match by block name, because an apply has replaced the client entry that the block was made from.
		declared := slices.ContainsFunc(im.Stack.Servers, func(s stack.Server) bool { return s.Name == serverName(name) })
		if !declared && len(im.serversByEntryName[name]) == 0 {
			drafts = append(drafts, im.getmcpmDraft(name, im.getmcpm.stack.Servers[name], im.getmcpm.lock.Servers[name]))
		}
	}
	return drafts
}

// getmcpmDraft translates a server that only getmcpm's files describe. Unless it has a URL, its name is that of an
// entry in the MCP registry.
func (im *importer) getmcpmDraft(name string, declared getmcpmServer, pin getmcpmPin) *draft {
	d := &draft{
		name: name, label: fmt.Sprintf("%q in %s", name, getmcpmFile), from: getmcpmFile, profiles: declared.Profiles,
	}
	d.URL, d.launch.URL = declared.URL, declared.URL
	if d.URL != "" {
		d.Direct = true
		if credential.Inline("", d.URL) != "" {
			d.reject(credentialInURL)
		}
		if len(declared.Env) > 0 {
			d.addNote("its env is not carried over, since a URL has none")
		}
		return d
	}
	d.Source, d.Via, d.Env = stack.MCPRegistryKind+":"+name, pin.Kind, map[string]stack.Text{}
	d.Version = cmp.Or(pin.Version, declared.Version)
	if d.Version == "latest" {
		d.Version = ""
	}
	translator := im.translatorFor(d)
	for _, key := range sorted.Keys(declared.Env) {
		switch variable := declared.Env[key]; {
		case variable.Default != nil && *variable.Default != "" && variable.Secret:
			d.Env[key] = translator.addSecret(secret{nameHint: key, value: *variable.Default})
			d.addNote("the default of " + key + " is still in " + getmcpmFile + "; remove it there")
		case variable.Default != nil:
			d.Env[key] = translator.text(location{name: key, label: "its variable " + key}, *variable.Default)
		case variable.Secret && variable.Required:
			d.Env[key] = translator.addSecret(secret{nameHint: key})
		default:
			translator.passVariables(key)
		}
	}
	return d
}

// importPolicy copies getmcpm's policy settings into block. If the stack already has a policy, it only adds notes
// about them.
func (im *importer) importPolicy(block *edit.Block, hasPolicy bool) {
	for _, key := range sorted.Keys(im.getmcpm.stack.Policy) {
		name, value, note := translatePolicy(key, im.getmcpm.stack.Policy[key])
		switch {
		case hasPolicy && name != "" && im.outline.Sets("policy", "", name):
			continue
		case hasPolicy && name != "":
			note = fmt.Sprintf("is not carried over, since the stack has a policy; add %s = %s to it", name, value)
		default:
			block.Set(name, value)
		}
		if note != "" {
			im.note(getmcpmFile, key+" "+note)
		}
	}
}

// translatePolicy returns the mcpm attribute for a policy setting of getmcpm's, if one exists, and a note for the
// user.
func translatePolicy(key, given string) (name string, value edit.Expression, note string) {
	number, err := strconv.ParseUint(given, 10, 16)
	switch {
	case key == "minTrustScore" && err == nil && number <= 100:
		return "min_trust_score", edit.Expression(strconv.FormatUint(number, 10)),
			`is carried over, but mcpm scores differently; see "mcpm why"`
	case key == "minReleaseAgeHours" && err == nil:
		return "min_release_age", edit.String(fmt.Sprintf("%dh", number)), ""
	case key == "blockOnScoreDrop" && given == "true":
		return "block_on_score_drop", "true", ""
	case key == "blockInstallScripts" && given == "true":
		return "install_scripts", edit.String(string(stack.Refuse)), ""
	case key == "allowUrlServers" && given == "false":
		return "allowed_sources", edit.List([]string{"mcp:*", "npm:*", "pypi:*", "oci:*", "command:*"}, edit.String), ""
	case key == "allowUrlServers", key == "checkShadowing", given == "false":
		return "", "", "" // This is mcpm's default behaviour.
	case key == "frozen":
		return "", "", `is not carried over; use "mcpm apply --frozen"`
	}
	return "", "", "is not carried over"
}
