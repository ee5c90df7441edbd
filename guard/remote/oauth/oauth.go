// Package oauth signs in to a remote server with OAuth 2.1, and refreshes the tokens for every process that shares
// them.
//
// It is hand-written because golang.org/x/oauth2 cannot send the resource parameter on a refresh, and because the
// MCP SDK has no device grant and quotes response bodies, which may contain secrets, in its errors.
package oauth

import (
	"context"
	"fmt"
	"time"

	"mcpm/guard/remote/web"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

const (
	// requestTimeout limits one request to a server or an issuer.
	requestTimeout = 20 * time.Second
	maxDocument    = 1 << 20
)

// Store holds one server's sign-in, shared by every mcpm process on the machine.
type Store interface {
	// Load returns nil, and no error, if nothing is stored.
	Load(ctx context.Context) ([]byte, error)
	Save(ctx context.Context, data []byte) error
	Delete(ctx context.Context) error
	// Lock takes an exclusive lock, across goroutines and processes.
	Lock(ctx context.Context) (unlock func(), err error)
}

// Config describes how to sign in to one server.
type Config struct {
	URL     string
	TLSPin  string
	Network web.Network
	// Issuer, if set, is the only issuer that mcpm signs in to, sends a secret to or accepts a stored token from.
	Issuer string
	// Scopes, if set, replace the scopes that the server suggests.
	Scopes     []string
	Client     Client
	Exceptions stack.OAuthExceptions
	Store      Store
	// LoginCommand is the command that errors tell the user to run, such as "mcpm login docs".
	LoginCommand string
	// Warn, if set, is told when renewed tokens cannot be stored.
	Warn func(error)
}

// Client identifies mcpm to the issuer. If it is zero, mcpm registers itself dynamically.
type Client struct {
	// ID and Secret belong to a client that was registered in advance.
	ID, Secret string
	// RedirectPort fixes the redirect URL as http://127.0.0.1:PORT/callback.
	RedirectPort int
	// MetadataURL is the URL of a client id metadata document, for issuers that support one.
	MetadataURL string
	// Credentials selects the client credentials grant, which needs no login and stores nothing.
	Credentials bool
}

// flow runs the OAuth requests for one Config.
type flow struct {
	Config
	web *web.Client
}

func newFlow(config Config) (*flow, error) {
	client, err := web.New(config.URL, config.TLSPin, config.Network)
	if err == nil {
		client.OneShot = true
	}
	return &flow{config, client}, err
}

// loginError returns an error whose remedy is to run the login command.
func (f *flow) loginError(format string, args ...any) error {
	return remedy.With(fmt.Errorf(format, args...), "Run `%s` in a terminal, then try again", f.LoginCommand)
}
