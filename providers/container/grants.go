package container

import (
	"fmt"
	"slices"

	"mcpm/spec/host"
	"mcpm/spec/remedy"
)

const tempDir = "/tmp"

// Grants is what a container may reach. Its paths are absolute and resolved.
type Grants struct {
	// Read and Write are files or folders, which appear at the same paths. One that does not exist is an error.
	Read, Write []string
	// Protected stays read-only inside a write grant. One that does not exist is passed over.
	Protected []string
	// Hidden is masked inside a grant of a folder above it. A grant at or below
	// it opens that much. One that does not exist is passed over.
	Hidden []string
	// Home is a folder of the server's own that lasts between runs.
	Home    string
	Network []host.Pattern
	// UID and GID are the user's.
	UID, GID int
	// Engine is "docker" or "podman".
	Engine string
}

// GrantArgs returns the options for [RunArgs] that hold a container to its grants.
func GrantArgs(grants Grants) ([]string, error) {
	if err := CheckNetwork(grants.Network); err != nil {
		return nil, err
	}
	mounts, err := planMounts(grants)
	if err != nil {
		return nil, err
	}
	args := []string{"--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", grants.userFlag()}
	if len(grants.Network) == 0 {
		args = append(args, "--network=none")
	}
	if grants.Home != "" {
		args = append(args, "--env=HOME="+grants.Home)
	}
	if _, granted := mounts[tempDir]; !granted {
		args = append(args, "--tmpfs="+tempDir+":rw,exec,nosuid,nodev,mode=1777")
	}
	return append(args, mounts.flags(grants.Engine)...), nil
}

// userFlag makes what the server writes the user's. Podman runs as the user, whom its containers know as root.
func (g Grants) userFlag() string {
	if g.Engine == Podman {
		return "--user=0:0"
	}
	return fmt.Sprintf("--user=%d:%d", g.UID, g.GID)
}

// CheckNetwork refuses a list of hosts that an engine cannot enforce, which is any but none and "*". It is pure.
func CheckNetwork(network []host.Pattern) error {
	at := slices.IndexFunc(network, func(p host.Pattern) bool { return p != host.Pattern{Name: host.Any} })
	if at < 0 {
		return nil
	}
	return remedy.With(fmt.Errorf(
		"docker and podman give a container all of the network or none, and cannot hold it to %q", network[at]),
		"List no hosts or only %q, or use Linux with user namespaces, where mcpm runs an image in its own sandbox",
		host.Any)
}
