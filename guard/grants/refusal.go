package grants

import (
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpm/guard/confine"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/edit"
	"mcpm/spec/host"
	"mcpm/spec/stack"
)

// These are the attributes of a confine block that hold grants.
const (
	networkAttribute = "network"
	readAttribute    = "read"
	writeAttribute   = "write"
	socketsAttribute = "sockets"
)

// Explain describes a refusal, and works out what a confine block would need in order to allow the action.
func (s Site) Explain(refusal confine.Refusal) state.Refusal {
	explained, path := state.Refusal{At: time.Now()}, refusal.Target
	switch refusal.Kind {
	case confine.RefusedHost:
		explained.Action = "reaching " + refusal.Target
		explained.Attribute, explained.Value = networkAttribute, stack.Literal(refusal.NeededPattern)
		if isMetadataService(refusal.NeededPattern) {
			explained.Action += " (take care: on a cloud machine, that address gives out the machine's credentials)"
		}
	case confine.RefusedByProxy, confine.Unreachable:
		explained.Action = "reaching " + refusal.Target
	case confine.RefusedByBroker:
		explained.Action = "using a secret at " + refusal.Target
	case confine.RefusedProtected:
		explained.Action = "changing " + path + ", which decides what runs outside the sandbox"
	case confine.RefusedSocket:
		explained.Action = "connecting to the socket " + path
		explained.Attribute, explained.Value = socketsAttribute, s.stackNotation(path)
	case confine.RefusedRead:
		explained.Action = "reading " + path
		explained.Attribute, explained.Value = readAttribute, s.stackNotation(path)
	case confine.RefusedWrite:
		// A program often replaces a file by renaming another over it, so it needs the whole folder. The home
		// folder is too much to suggest.
		explained.Action = "writing " + path
		info, err := os.Stat(path)
		if isFolder := err == nil && info.IsDir(); !isFolder && !Covers([]string{filepath.Dir(path)}, s.realHome()) {
			path = filepath.Dir(path)
		}
		explained.Attribute, explained.Value = writeAttribute, s.stackNotation(path)
	case confine.RefusedHomeFile:
		explained.Action = "using " + path + ", since it has a home folder of its own"
		explained.Attribute, path = s.HomeGrant(path)
		explained.Value = s.stackNotation(path)
	}
	if refusal.Why != "" {
		explained.Action += ": " + refusal.Why
	}
	if explained.Attribute != "" && explained.Attribute != networkAttribute && s.holdsCredentials(path) {
		explained.Action += " (take care: that path may hold credentials)"
	}
	// mcpm's own files are never worth granting, and neither is the source of a brokered secret.
	if Covers(append(s.SecretFiles(), string(s.Home)), path) {
		explained.Attribute, explained.Value = "", ""
	}
	return explained
}

// HomeGrant returns the grant that lets a server use a file in the user's home folder. For a program's own data, that
// is write access to its whole folder. For anything else, it is read access to the file alone.
func (s Site) HomeGrant(file string) (attribute, path string) {
	if !s.isAppDataPath(file) || s.holdsCredentials(file) ||
		Covers(confine.StartupPaths(s.Machine.OS, s.Machine.Home), file) {
		return readAttribute, file
	}
	for path = file; ; path = filepath.Dir(path) {
		if above, _ := s.inHome(filepath.Dir(path)); slices.Contains(confine.SharedInHome, filepath.ToSlash(above)) {
			return writeAttribute, path
		}
	}
}

func (s Site) holdsCredentials(path string) bool {
	return Covers(append(s.Hidden(), s.SecretFiles()...), path)
}

// isMetadataService reports whether a network pattern is an address at which a cloud serves a machine's credentials.
// The clouds' libraries try it by themselves, so it turns up among the refusals of ordinary servers.
func isMetadataService(pattern string) bool {
	parsed, _ := host.Parse(pattern) // A pattern that cannot be parsed has no name, and so is no address.
	address, _ := netip.ParseAddr(parsed.Name)
	const amazonIPv6, alibaba = "fd00:ec2::254", "100.100.100.200"
	return address.IsLinkLocalUnicast() || parsed.Name == amazonIPv6 || parsed.Name == alibaba
}

// stackNotation returns a path as a stack would write it, so that it is right on every teammate's machine.
func (s Site) stackNotation(path string) stack.Text {
	if _, inProject := disk.Within(s.Root, path); inProject && !Covers([]string{s.Root}, s.realHome()) {
		return s.portable(path)
	}
	relative, inHome := s.inHome(path)
	if !inHome {
		return stack.Literal(path)
	}
	return stack.RefHome.Text() + stack.Literal(strings.TrimSuffix("/"+filepath.ToSlash(relative), "/."))
}

// Lines returns the lines that a confine block needs in order to allow the refused actions. Each is a whole attribute,
// including the values that the block has already.
func (s Site) Lines(block state.Confine, refusals []state.Refusal) []string {
	existing := map[string][]stack.Text{}
	for _, pattern := range block.Network {
		existing[networkAttribute] = append(existing[networkAttribute], stack.Literal(pattern.String()))
	}
	for attribute, granted := range map[string][]state.Grant{
		readAttribute: block.Read, writeAttribute: block.Write, socketsAttribute: block.Sockets,
	} {
		for _, grant := range granted {
			existing[attribute] = append(existing[attribute], s.stackNotation(s.expand(grant.Path)))
		}
	}
	var lines []string
	for _, attribute := range []string{networkAttribute, readAttribute, writeAttribute, socketsAttribute} {
		values := existing[attribute]
		for _, refusal := range refusals {
			if refusal.Attribute == attribute && !slices.Contains(values, refusal.Value) {
				values = append(values, refusal.Value)
			}
		}
		if len(values) > len(existing[attribute]) {
			lines = append(lines, attribute+" = "+string(edit.List(values, edit.Text)))
		}
	}
	return lines
}
