package container

import (
	"fmt"
	"slices"

	"mcpm/spec/host"
	"mcpm/spec/remedy"
)

const tempDir = "/tmp"

// Grants lists what a container may access. Its paths are absolute and have no symlinks.
type Grants struct {
	// Read and Write list files or folders that are mounted at the same paths. A missing path is an error.
	Read, Write []string
	// Protected lists paths that stay read-only inside a write grant. A missing path is ignored.
	Protected []string
	// Hidden lists paths that are masked inside a grant of a parent folder. A grant at or below a hidden path still
	// applies. A missing path is ignored.
	Hidden []string
	// Home is the server's own home folder, which persists between runs.
	Home    string
	Network []host.Pattern
	// UID and GID identify the user.
	UID, GID int
	// Engine is "docker" or "podman".
	Engine string
}

// GrantArgs returns the options for [RunArgs] that restrict a container to its grants.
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

// userFlag returns the flag that makes the user own the files that the server writes. Podman runs as the user, who
// is root inside its containers.
func (g Grants) userFlag() string {
	if g.Engine == Podman {
		return "--user=0:0"
	}
	return fmt.Sprintf("--user=%d:%d", g.UID, g.GID)
}

// CheckNetwork rejects a list of hosts that an engine cannot enforce. An engine can allow either no host or all of
// them ("*"). The function does no I/O.
func CheckNetwork(network []host.Pattern) error {
	restricted := slices.IndexFunc(network, func(p host.Pattern) bool { return p != host.Pattern{Name: host.Any} })
	if restricted < 0 {
		return nil
	}
	return remedy.With(fmt.Errorf(
		"docker and podman give a container all of the network or none, and cannot restrict it to %q", network[restricted]),
		"List no hosts or only %q, or use Linux with user namespaces, where mcpm runs an image in its own sandbox",
		host.Any)
}
