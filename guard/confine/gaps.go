package confine

import (
	"path/filepath"
	"slices"
)

// Gaps lists the guarantees that do not hold for a sandbox on this machine.
func (s Support) Gaps(sandbox Sandbox) []Gap {
	switch s.Level {
	case Namespaces:
		return namespaceGaps(sandbox)
	case Landlock:
		return landlockGaps(sandbox)
	case Seatbelt:
		return seatbeltGaps(sandbox)
	default:
		return []Gap{{"no-sandbox", "it can reach every file, socket and host that you can"}}
	}
}

var proxyOnlyGap = Gap{"transparent-hosts", "it reaches the listed hosts only if it honours the proxy variables, so not by raw TCP"}

// namespaceGaps has one: a mount needs something to cover, so it cannot hold a place that is empty.
func namespaceGaps(sandbox Sandbox) []Gap {
	if !anyAtOrBelow(sandbox.Protected, sandbox.Write) {
		return nil
	}
	return []Gap{{"absent-paths", "inside its write grants it can create a client config or a git setting that does not exist yet, which would run later unconfined"}}
}

func landlockGaps(sandbox Sandbox) []Gap {
	var gaps []Gap
	if anyAtOrBelow(sandbox.Protected, sandbox.Write) {
		gaps = append(gaps, Gap{"read-only-paths", "inside its write grants it can change what runs later unconfined, such as the stack, client configs and git's hooks"})
	}
	if grantCoversHidden(sandbox) {
		gaps = append(gaps, Gap{"hidden-places", "it can read the places that hold secrets where they lie inside a grant"})
	}
	if len(sandbox.Network) > 0 {
		gaps = append(gaps, proxyOnlyGap)
	}
	return append(gaps,
		Gap{"hidden-processes", "it can see your other processes and their arguments"},
		Gap{"file-metadata", "it can see the size and times of files that are not granted, and change the modes and times of yours"},
	)
}

func seatbeltGaps(sandbox Sandbox) []Gap {
	var gaps []Gap
	if len(sandbox.Network) > 0 {
		gaps = append(gaps, proxyOnlyGap, Gap{"certificate-service", "it can make the system's certificate checker fetch from a host that is not listed"})
	}
	return append(gaps,
		Gap{"hidden-processes", "it can tell which other processes exist"},
		Gap{"file-metadata", "it can tell whether a file that is not granted exists"},
		Gap{"detached-processes", "a process that leaves its process group can outlive the client, still confined"},
	)
}

// grantCoversHidden passes over a place that is granted by its own name, which is open by choice.
func grantCoversHidden(sandbox Sandbox) bool {
	grants := slices.Concat(sandbox.Read, sandbox.Write, sandbox.Own)
	hidden := slices.DeleteFunc(slices.Clone(sandbox.Hidden), func(place string) bool { return slices.Contains(grants, place) })
	return anyAtOrBelow(hidden, grants)
}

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
