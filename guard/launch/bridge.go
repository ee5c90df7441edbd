package launch

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os"

	"mcpm/guard/local"
	"mcpm/guard/remote"
	"mcpm/guard/remote/oauth"
	"mcpm/guard/remote/web"
	"mcpm/providers/secrets"
	"mcpm/spec/credential"
	"mcpm/spec/printable"
	"mcpm/spec/stack"
)

// bridge holds the settings for reaching a remote server.
type bridge struct {
	config remote.Config
	signIn oauth.Config
}

// newBridge builds the settings for a remote server. Call fetchSecrets first.
func (l launcher) newBridge(ctx context.Context) (*bridge, error) {
	declared := l.server.Remote
	network, err := l.network(ctx)
	if err != nil {
		return nil, err
	}
	b := &bridge{
		config: remote.Config{
			URL: declared.URL, Transport: declared.Transport, Headers: map[string]string{}, TLSPin: declared.TLSPin,
			Network: network,
		},
		signIn: oauth.Config{
			URL: declared.URL, TLSPin: declared.TLSPin, Network: network, Issuer: l.server.Tools.Issuer,
			Store:        l.checkout.SignIn(l.record.Stack, os.Getenv(secrets.StoreVariable), l.address.Name()),
			LoginCommand: "mcpm login " + l.address.Name(),
		},
	}
	maps.Copy(b.config.Headers, declared.Headers)
	if settings := declared.OAuth; settings != nil {
		b.signIn.Scopes, b.signIn.Exceptions = settings.Scopes, settings.OAuthExceptions
		b.signIn.Client = oauth.Client{
			ID: settings.ClientID, RedirectPort: settings.RedirectPort, MetadataURL: settings.MetadataURL,
		}
	}
	if l.options.Anonymous {
		return b, nil
	}
	for name, value := range declared.SecretHeaders {
		b.config.Headers[name] = l.expand(value)
	}
	if settings := declared.OAuth; settings != nil {
		b.signIn.Client.Secret = l.expand(settings.ClientSecret)
		b.signIn.Client.Credentials = settings.Grant == stack.ClientCredentials
	}
	return b, nil
}

// network returns the proxy and certificate settings that apply recorded. A server that clients reach directly has
// no recorded settings, so the environment's are used.
func (l launcher) network(ctx context.Context) (web.Network, error) {
	if !l.server.Bridged {
		return web.NetworkFrom(os.Getenv)
	}
	network, err := local.ProxyLogins{Checkout: l.checkout, Stack: l.record.Stack}.Load(ctx, l.server.Network)
	if err != nil {
		return web.Network{}, fmt.Errorf("%s %w", l.address, err)
	}
	return network, nil
}

// run carries messages between the client's streams and the remote server, signing the requests with the user's OAuth
// token if there is one.
func (b bridge) run(ctx context.Context, in io.Reader, out, log io.Writer) error {
	b.signIn.Warn = func(err error) { fmt.Fprintln(log, "mcpm:", printable.Line(err.Error())) }
	tokens, err := oauth.NewSource(b.signIn)
	if err != nil {
		return err
	}
	b.config.Tokens, b.config.Log = tokens, log
	return remote.Bridge(ctx, b.config, in, tokenFilter{out, tokens})
}

// tokenFilter removes mcpm's own OAuth tokens from the frames that a bridge writes. Tokens change during a session,
// so the guard cannot be given them in advance.
type tokenFilter struct {
	out    io.Writer
	tokens *oauth.Source
}

func (f tokenFilter) Write(frame []byte) (int, error) {
	// A shorter token could occur in a message by chance.
	const minTokenLength = 12
	clean := frame
	for _, token := range f.tokens.Secrets() {
		if len(token) >= minTokenLength && bytes.Contains(clean, []byte(token)) {
			clean = bytes.ReplaceAll(clean, []byte(token), []byte(credential.Hidden))
		}
	}
	_, err := f.out.Write(clean)
	return len(frame), err
}

// SignIn returns the OAuth settings of a remote server. For a local server, isURL is false.
func (p Process) SignIn() (config oauth.Config, isURL bool) {
	if p.bridge == nil {
		return oauth.Config{}, false
	}
	return p.bridge.signIn, true
}
