package registry

import (
	"path"
	"slices"
	"strings"
)

// CommandHazards lists what is dangerous in a command that runs a container,
// by the same measure as an entry's runtime arguments.
func CommandHazards(command []string) []Hazard {
	if len(command) == 0 ||
		!slices.Contains([]string{"docker", "podman"}, strings.TrimSuffix(path.Base(command[0]), ".exe")) {
		return nil
	}
	return Offer{Kind: KindOCI, Ignored: command[1:]}.Hazards()
}
