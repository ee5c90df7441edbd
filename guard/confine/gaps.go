package confine

import (
	"path/filepath"
	"slices"

	"mcpm/spec/stack"
)

// Gaps lists the guarantees that do not hold for a sandbox on this machine.
func (s Support) Gaps(sandbox Sandbox) []Gap {
	var gaps []Gap
	if s.NoUnixSockets {
		gaps = append(gaps, Gap{
			"unix-sockets", "it cannot use Unix sockets, not even its own, so a browser does not start",
		})
	}
	switch s.Level {
	case Namespaces:
		return gaps
	case Landlock:
		return append(gaps, landlockGaps(sandbox)...)
	case Seatbelt:
		return seatbeltGaps(sandbox)
	default:
		return []Gap{{"no-sandbox", "it can reach every file, socket and host that you can"}}
	}
}

// EngineGaps lists the guarantees that do not hold when Docker or Podman builds the sandbox, using only mounts.
func EngineGaps(sandbox Sandbox) []Gap {
	sandbox.Project = nil // A container does not see the project.
	if !sandbox.hasExceptionsInGrants() {
		return nil
	}
	return []Gap{{"changed-paths", "a container engine guards only the files that are there at the start, so it is " +
		"stopped a moment after a protected or hidden one is made or replaced, by itself or by you"}}
}

// supervisorABI is the first version of Landlock that lets files move between folders. It came with Linux 5.19,
// which is also the first version in which the seccomp supervisor can perform a call exactly once.
const supervisorABI = 2

// CannotEnforce and CannotEnforceRemedy are the message and the advice for when [Support.CanEnforce] is false.
const (
	CannotEnforce       = "this machine cannot keep protected and hidden files out of what the block opens"
	CannotEnforceRemedy = "Use Linux 5.19 or later with Landlock, outside any container that has a seccomp listener; " +
		`or use no "write", no tier "standard", and no grant of a folder that holds secrets`
)

// CanEnforce reports whether the machine can enforce a sandbox's protected and hidden paths for a whole run. If not,
// [Run] refuses to start the sandbox.
func (s Support) CanEnforce(sandbox Sandbox) bool {
	// Without the supervisor, no grant may contain a protected or hidden path. A sandbox that exposes the whole machine
	// then also needs a version of Landlock that can hide paths.
	return !s.NoSupervisor ||
		!sandbox.hasExceptionsInGrants() && (s.ABI >= supervisorABI || !sandbox.exposesWholeMachine())
}

// hasExceptionsInGrants reports whether a grant contains a protected or hidden path.
func (s Sandbox) hasExceptionsInGrants() bool {
	return anyAtOrBelow(s.Protected, s.Write) || grantCoversHidden(s)
}

// exposesWholeMachine reports whether the program can read everything on the machine that is not hidden.
func (s Sandbox) exposesWholeMachine() bool { return s.Tier == stack.Standard && s.Image == "" }

func landlockGaps(sandbox Sandbox) []Gap {
	var gaps []Gap
	if len(sandbox.Network) > 0 {
		gaps = append(gaps, Gap{
			"transparent-hosts", "if it looks names up with musl or c-ares, it must honour the proxy variables",
		})
	}
	return append(gaps,
		Gap{"hidden-processes", "it can see your other processes and their arguments"},
		Gap{"file-metadata", "it can see the size and times of files that are not granted, and change the times of yours"},
	)
}

func seatbeltGaps(sandbox Sandbox) []Gap {
	var gaps []Gap
	if len(sandbox.Network) > 0 {
		gaps = append(gaps, Gap{
			"transparent-hosts", "it reaches the listed hosts only if it honours the proxy variables, so not by raw TCP",
		}, Gap{
			"certificate-service", "it can make the system's certificate checker fetch from a host that is not listed",
		})
	}
	return append(gaps,
		Gap{"hidden-processes", "it can tell which other processes exist, and their names"},
		Gap{"file-metadata", "it can tell whether a file that is not granted exists"},
		Gap{"detached-processes", "a process that leaves its process group can outlive the client, still confined"},
	)
}

// grantCoversHidden reports whether a hidden path lies inside a grant. A hidden path that is itself granted does
// not count, because the user chose to expose it.
func grantCoversHidden(sandbox Sandbox) bool {
	grants := slices.Concat(sandbox.Read, sandbox.Write, sandbox.Project)
	hidden := slices.DeleteFunc(slices.Clone(sandbox.Hidden), func(secretPath string) bool {
		return slices.Contains(grants, secretPath)
	})
	return anyAtOrBelow(hidden, grants)
}

// anyAtOrBelow reports whether any of the paths is one of the folders, or is inside one.
func anyAtOrBelow(paths, folders []string) bool {
	for _, folder := range folders {
		for _, path := range paths {
			if relative, err := filepath.Rel(folder, path); err == nil && filepath.IsLocal(relative) {
				return true
			}
		}
	}
	return false
}
