package plan

import (
	"context"
	"fmt"
	"strings"

	"mcpm/guard/remote/web"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

func remoteOf(server stack.Server) *state.Remote {
	if server.Remote == nil {
		return nil
	}
	return &state.Remote{
		URL: server.Remote.URL, Transport: server.Remote.Transport, Headers: server.Remote.Headers, Bridge: server.Bridge,
	}
}

// needsBridge reports whether no client can be given a server's URL.
func (t *translation) needsBridge(server stack.Server) bool {
	return server.Remote != nil && (server.Needed() || t.desired.guarded(server.Name))
}

// bridge records that some client reaches a URL through mcpm, and how this environment reaches the web.
func (t *translation) bridge(server stack.Server) {
	recorded, pinned := t.desired.Record.Servers[server.Name]
	if !pinned || recorded.Bridged {
		return
	}
	network, err := web.NetworkFrom(t.Machine.Getenv)
	if err != nil {
		t.refuse(server.Range, "Cannot tell how to reach "+addr.Server(server.Name).String(),
			strings.ReplaceAll(err.Error(), "\n", ". ")+".")
	}
	recorded.Bridged = true
	recorded.Network = state.Network{
		Proxy: network.Proxy, ProxyLogin: network.ProxyUser != "", NoProxy: network.NoProxy,
		Authorities: network.Authorities,
	}
	t.desired.Record.Servers[server.Name] = recorded
}

// RecordWithURL returns the applied record if the server is a URL in it, and else what the stack and its lock call for.
func (w *Workspace) RecordWithURL(ctx context.Context, vars map[string]string, server string) (state.Record, error) {
	applied, err := w.Checkout.Record()
	if err != nil || applied.Servers[server].Remote != nil {
		return applied, err
	}
	config, resolver, err := w.open(ctx, vars)
	if err != nil {
		return state.Record{}, err
	}
	var known []string
	for _, declared := range config.Servers {
		known = append(known, addr.Server(declared.Name).String())
		if declared.Name != server {
			continue
		}
		desired, err := w.resolve(ctx, config, resolver, []stack.Server{declared})
		if err == nil && desired.Record.Servers[server].Remote == nil {
			err = remedy.With(fmt.Errorf("%s is not a URL, so there is nothing to sign in to", addr.Server(server)),
				"A local server takes its credentials from \"mcpm secret set\"")
		}
		return desired.Record, err
	}
	return state.Record{}, checkKnown(addr.Server(server), known)
}
