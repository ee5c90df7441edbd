package registry

import (
	"path"
	"slices"
	"strings"
)

// CommandHazards lists the dangerous arguments in a docker or podman command, by the same rules as [Offer.Hazards].
func CommandHazards(command []string) []Hazard {
	if len(command) == 0 ||
		!slices.Contains([]string{"docker", "podman"}, strings.TrimSuffix(path.Base(command[0]), ".exe")) {
		return nil
	}
	return Offer{Kind: KindOCI, Ignored: command[1:]}.Hazards()
}
