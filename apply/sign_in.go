package apply

import (
	"context"
	"fmt"

	"mcpm/guard/launch"
	"mcpm/guard/remote/oauth"
	"mcpm/guard/remote/web"
	"mcpm/plan"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// SignIn is the sign-in to one of a stack's URLs.
type SignIn struct {
	oauth.Config
	// Bridged is false if the clients reach the URL, and sign in, by themselves.
	Bridged bool
}

// FindSignIn describes the sign-in to a server as it runs here, or if it was
// never applied as the stack has it. Without secrets it is good only for signing out.
func FindSignIn(
	ctx context.Context, workspace *plan.Workspace, vars map[string]string, server string, withSecrets bool,
) (SignIn, error) {
	record, err := workspace.RecordWithURL(ctx, vars, server)
	if err != nil {
		return SignIn{}, err
	}
	if err := workspace.Checkout.Claim(); err != nil {
		return SignIn{}, err
	}
	// A header's secret has no part in a sign-in, and need not be set for one.
	remote := *record.Servers[server].Remote
	remote.SecretHeaders = nil
	found := record.Servers[server]
	found.Remote = &remote
	record.Servers[server] = found
	process, err := launch.Rehearse(ctx, launch.TrialRun{
		Home: workspace.Home, Record: record, Server: server, Root: record.Root, Anonymous: !withSecrets,
	})
	config, _ := process.SignIn()
	return SignIn{Config: config, Bridged: found.Bridged}, err
}

// keepProxyLogin stores the password in the environment's proxy address, which the record must not hold.
func (s *Session) keepProxyLogin(ctx context.Context, record state.Record) error {
	getenv := s.workspace.Machine.Getenv
	here, _ := web.NetworkFrom(getenv) // The plan has reported what is wrong with it.
	for _, server := range record.Servers {
		if server.Network.ProxyLogin && server.Network.Proxy == here.Proxy && here.ProxyUser != "" {
			err := s.workspace.Checkout.ProxySignIn(record.Stack, getenv(secrets.StoreVariable)).Save(ctx,
				[]byte(here.ProxyUser))
			if err != nil {
				return remedy.With(fmt.Errorf("cannot store the proxy's password: %w", err), "Nothing was changed")
			}
			return nil
		}
	}
	return nil
}
