package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"mcpm/guard/remote/web"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
)

// RecordNetwork returns a machine's proxy settings as the applied record holds them, which is without passwords.
func RecordNetwork(network web.Network) state.Network {
	return state.Network{
		Proxy: network.Proxy, ProxyLogin: network.ProxyUser != "",
		HTTPProxy: network.HTTPProxy, HTTPProxyLogin: network.HTTPProxyUser != "",
		NoProxy: network.NoProxy, Authorities: network.Authorities,
	}
}

// ProxyLogins stores the user names and passwords of a machine's proxies, in the same place as a checkout's OAuth
// tokens.
type ProxyLogins struct {
	Checkout state.Checkout
	Stack    string
}

// These are the names of the proxies' sign-ins. No server can have such a name.
const (
	proxySignIn     = "_proxy"
	httpProxySignIn = "_http_proxy"
)

func (p ProxyLogins) signIn(name string) state.SignIn {
	return p.Checkout.SignIn(p.Stack, os.Getenv(secrets.StoreVariable), name)
}

// Save stores the passwords from this environment that the recorded settings need.
func (p ProxyLogins) Save(ctx context.Context, recorded []state.Network) error {
	current, _ := web.SandboxNetworkFrom(os.Getenv) // The plan has reported any error.
	save := func(name, login string, needs func(state.Network) bool) error {
		if login == "" || !slices.ContainsFunc(recorded, needs) {
			return nil
		}
		return p.signIn(name).Save(ctx, []byte(login))
	}
	return errors.Join(
		save(proxySignIn, current.ProxyUser, func(n state.Network) bool {
			return n.ProxyLogin && n.Proxy == current.Proxy
		}),
		save(httpProxySignIn, current.HTTPProxyUser, func(n state.Network) bool {
			return n.HTTPProxyLogin && n.HTTPProxy == current.HTTPProxy
		}),
	)
}

// Load returns the recorded settings with their passwords. A password in this environment is preferred to the stored
// one, since it may be newer.
func (p ProxyLogins) Load(ctx context.Context, recorded state.Network) (web.Network, error) {
	current, _ := web.SandboxNetworkFrom(os.Getenv) // After an error, the stored passwords are used.
	var failures []error
	load := func(name string, needed, sameProxy bool, login string) string {
		switch {
		case !needed:
			return ""
		case sameProxy && login != "":
			return login
		}
		stored, err := p.signIn(name).Load(ctx)
		failures = append(failures, err)
		return string(stored)
	}
	network := web.Network{
		Proxy: recorded.Proxy, HTTPProxy: recorded.HTTPProxy, NoProxy: recorded.NoProxy, Authorities: recorded.Authorities,
		ProxyUser: load(proxySignIn, recorded.ProxyLogin, recorded.Proxy == current.Proxy, current.ProxyUser),
		HTTPProxyUser: load(httpProxySignIn, recorded.HTTPProxyLogin, recorded.HTTPProxy == current.HTTPProxy,
			current.HTTPProxyUser),
	}
	if err := errors.Join(failures...); err != nil {
		return web.Network{}, fmt.Errorf("needs the proxy's password, but %w", err)
	}
	return network, nil
}
