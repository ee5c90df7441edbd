// Package oauth signs in to a remote server with OAuth 2.1, and keeps that sign-in alive for every process that
// shares it.
package oauth

import (
	"context"
	"fmt"
	"time"

	"mcpm/guard/remote/web"
	"mcpm/spec/remedy"
)

const (
	// requestTimeout bounds one exchange with a resource or an issuer.
	requestTimeout = 20 * time.Second
	maxDocument    = 1 << 20
)

// Store keeps one server's sign-in where every process on the machine finds it.
type Store interface {
	// Load returns no bytes and no error when nothing is stored.
	Load(ctx context.Context) ([]byte, error)
	Save(ctx context.Context, data []byte) error
	Delete(ctx context.Context) error
	// Lock excludes every other holder, in this process and in others.
	Lock(ctx context.Context) (unlock func(), err error)
}

// Config describes the sign-in to one server.
type Config struct {
	URL     string
	TLSPin  string
	Network web.Network
	// Issuer, if set, is the only one that is signed in to, given a secret or taken a stored token from.
	Issuer string
	// Scopes replace those that the server suggests.
	Scopes []string
	Client Client
	Store  Store
	// LoginCommand is what errors tell the user to run, such as "mcpm login docs".
	LoginCommand string
}

// Client says who mcpm is to the issuer. With none of it set, mcpm registers itself.
type Client struct {
	// ID and Secret are those of a client that was registered beforehand.
	ID, Secret string
	// RedirectPort fixes the redirect URL as http://127.0.0.1:PORT/callback.
	RedirectPort int
	// MetadataURL is a client id metadata document, for the issuers that take one.
	MetadataURL string
	// Credentials selects the client credentials grant, which needs no login and stores nothing.
	Credentials bool
}

// agent acts for one Config.
type agent struct {
	Config
	web *web.Client
}

func newAgent(config Config) (*agent, error) {
	client, err := web.New(config.URL, config.TLSPin, config.Network)
	if err == nil {
		client.OneShot = true
	}
	return &agent{config, client}, err
}

// needsLogin ends the error with the command that mends it.
func (a *agent) needsLogin(format string, args ...any) error {
	return remedy.With(fmt.Errorf(format, args...), "Run `%s` in a terminal, then try again", a.LoginCommand)
}
