package author

import (
	"context"
	"fmt"
	"path/filepath"

	"mcpm/plan/config"
	"mcpm/plan/policy"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
	"mcpm/spec/stack/eval"
)

// PushModule checks the module in a folder and publishes it. It returns the published address, with its digest.
func PushModule(ctx context.Context, ws *workspace.Workspace, dir, address string) (string, error) {
	found, err := disk.Read(filepath.Join(dir, stack.ModuleFileName))
	if err == nil && !found.Exists {
		err = remedy.With(fmt.Errorf("there is no file %s", found.Path), "Name the folder that holds the module")
	}
	if err != nil {
		return "", err
	}
	file := diag.File{Name: found.Path, Data: found.Data}
	declared, err := eval.CheckModule(config.LanguageOptions(file))
	if err != nil {
		return "", err
	}
	for _, server := range declared.Servers {
		if locations := policy.CredentialLocations(server, string(file.Data)); len(locations) > 0 {
			return "", remedy.With(fmt.Errorf("%s holds what looks like a credential in %s, and was not pushed",
				addr.Server(server.Name), locations[0]),
				"Write secret.NAME there, or take it as an input")
		}
	}
	return ws.Sources.Images().PushModule(ctx, address, file.Text())
}
