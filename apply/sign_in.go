package apply

import (
	"context"
	"fmt"

	"mcpm/guard/launch"
	"mcpm/guard/local"
	"mcpm/guard/remote/oauth"
	"mcpm/plan"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/remedy"
)

// SignIn is the OAuth configuration for one of a stack's remote servers.
type SignIn struct {
	oauth.Config
	// Bridged is false if the clients connect to the URL directly, and so do not use mcpm's sign-in.
	Bridged bool
}

// FindSignIn returns a server's OAuth configuration from the applied record, or from the stack if the server was
// never applied. If withSecrets is false, the result can be used only to sign out.
func FindSignIn(
	ctx context.Context, ws *workspace.Workspace, vars map[string]string, name string, withSecrets bool,
) (SignIn, error) {
	record, err := recordWithURL(ctx, ws, vars, name)
	if err != nil {
		return SignIn{}, err
	}
	if err := ws.Checkout.Register(); err != nil {
		return SignIn{}, err
	}
	// Signing in does not use secret headers, so their secrets need not be set.
	remote := *record.Servers[name].Remote
	remote.SecretHeaders = nil
	recorded := record.Servers[name]
	recorded.Remote = &remote
	record.Servers[name] = recorded
	process, err := launch.PrepareFromRecord(ctx, launch.Options{
		Home: ws.Home, Record: record, Server: name, Root: record.Root, Anonymous: !withSecrets,
	})
	config, _ := process.SignIn()
	return SignIn{Config: config, Bridged: recorded.Bridged}, err
}

// recordWithURL returns a record in which the server is remote: the applied one if possible, or else the one that the
// stack would give.
func recordWithURL(
	ctx context.Context, ws *workspace.Workspace, vars map[string]string, name string,
) (state.Record, error) {
	applied, err := ws.Checkout.Record()
	if err != nil || applied.Servers[name].Remote != nil {
		return applied, err
	}
	desired, err := plan.DesiredFor(ctx, ws, vars, addr.Server(name))
	if err == nil && desired.Record.Servers[name].Remote == nil {
		err = remedy.With(fmt.Errorf("%s is not a URL, so there is nothing to sign in to", addr.Server(name)),
			`A local server takes its credentials from "mcpm secret set"`)
	}
	return desired.Record, err
}

// storeProxyLogin puts the password from the environment's proxy address into the secret store, since the record
// must not hold it.
func (s *Session) storeProxyLogin(ctx context.Context, record state.Record) error {
	var networks []state.Network
	for _, server := range record.Servers {
		networks = append(networks, server.Network)
	}
	for _, block := range record.Confines {
		networks = append(networks, block.Route)
	}
	if err := (local.ProxyLogins{Checkout: s.ws.Checkout, Stack: record.Stack}).Save(ctx, networks); err != nil {
		return remedy.With(fmt.Errorf("cannot store the proxy's password: %w", err), "Nothing was changed")
	}
	return nil
}
