package capture

import (
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"

	"mcpm/providers/disk"
	"mcpm/providers/process"
	"mcpm/providers/state"
)

// unmetNodeRange returns the range of Node versions that a server's package asks for, if the Node that runs the server
// is outside it. Otherwise, or if either is unknown, it returns "".
func unmetNodeRange(ctx context.Context, home state.Home, server state.Server) string {
	if server.Package == nil || server.Package.Runtime != "node" || server.Program == "" {
		return ""
	}
	name := strings.TrimPrefix(server.Package.Pin.Source, "npm:")
	file, err := disk.Read(filepath.Join(home.Store().Path(server.Package.Tree), "node_modules", name, "package.json"))
	var manifest struct{ Engines struct{ Node string } }
	if err != nil || json.Unmarshal(file.Data, &manifest) != nil {
		return ""
	}
	required, err := semver.NewConstraint(manifest.Engines.Node)
	if err != nil {
		return ""
	}
	// A failure leaves the version unknown.
	output, _ := process.Output(exec.CommandContext(ctx, server.Program, "--version"))
	if version, err := semver.NewVersion(strings.TrimSpace(string(output))); err != nil || required.Check(version) {
		return ""
	}
	return required.String()
}
