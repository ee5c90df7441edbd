package author

import (
	"context"
	"runtime"

	"mcpm/plan/supply"
	"mcpm/providers/mcpb"
	"mcpm/spec/lazy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// bundleSuffix matches the version and the extension in a bundle's address.
var bundleSuffix = lazy.Regexp(`([-_]v?\d+\.\d[^/]*|\.\w+)(\?.*)?$`)

// completeFromBundle declares the secrets that a bundle requires. If the server gets a sandbox, it may read the folders
// and files that the user gives as inputs.
func (a *adder) completeFromBundle(ctx context.Context, want stack.Package) error {
	if err := mcpb.CheckPackage(want); err != nil {
		return err
	}
	pinned, err := a.ws.Sources.Resolve(ctx, supply.Request{Want: want})
	if err != nil {
		return err
	}
	manifest, err := mcpb.Locked(pinned)
	if err == nil {
		err = a.completeInputs(ctx, manifest.Inputs())
	}
	// A plan binds both the common command and this system's.
	for _, goos := range []string{"", runtime.GOOS} {
		if err == nil {
			_, err = manifest.Bind(inputsOf(a.Server), goos)
		}
	}
	if err != nil {
		return err
	}
	_, hasCatchAll := a.target.CatchAll()
	isConfined := hasCatchAll || a.target.RequiresConfine() || len(a.Read)+len(a.Write)+len(a.Sockets)+len(a.Network) > 0
	for _, name := range sorted.Keys(a.Server.Inputs) {
		if !manifest.UserConfig[name].IsPath() {
			continue
		}
		for i, path := range a.grantPaths(a.Server.Inputs[name]) {
			a.Server.Inputs[name][i] = path.String()
		}
		if isConfined && !a.NoConfine {
			a.Read = append(a.Read, a.Server.Inputs[name]...)
			a.note("It may read its input %q. To let it change files there, grant that path with --write.", name)
		}
	}
	if !isConfined && !a.NoConfine {
		a.note("It gets no sandbox, because a bundle does not say which hosts it needs. To confine it, %s with "+
			"--network, --read or --write.", a.adviceToAddAgain())
	}
	return nil
}
