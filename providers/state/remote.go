package state

import (
	"context"
	"errors"
	"path/filepath"

	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/spec/stack"
)

// Remote is a server at a URL.
type Remote struct {
	URL       string            `json:"url"`
	Transport stack.Transport   `json:"transport"`
	Headers   map[string]string `json:"headers,omitempty"`
	stack.Bridge
}

// Network holds the proxy and certificate settings from the environment of an apply. They are recorded because
// clients do not pass them on to servers.
type Network struct {
	Proxy string `json:"proxy,omitempty"`
	// ProxyLogin is true if the proxy needs a password, which is stored with the sign-ins.
	ProxyLogin bool `json:"proxy_login,omitempty"`
	// HTTPProxy and HTTPProxyLogin are set only for a sandbox, and only if plain HTTP has another proxy or password.
	HTTPProxy      string   `json:"http_proxy,omitempty"`
	HTTPProxyLogin bool     `json:"http_proxy_login,omitempty"`
	NoProxy        string   `json:"no_proxy,omitempty"`
	Authorities    []string `json:"authorities,omitempty"`
}

// SignIn is the secret store's entry for one sign-in.
type SignIn struct {
	vault secrets.Vault
	name  string
}

// SignIn returns the entry for a server's tokens. setting is the value of [secrets.StoreVariable].
func (c Checkout) SignIn(stackName, setting, server string) SignIn {
	vault := c.Vault(stackName, setting)
	vault.Path, vault.Account = c.dataPath("sign-ins.json"), vault.Account+"/sign-in"
	return SignIn{vault, server}
}

// Load returns the stored data, or nil if there is none.
func (s SignIn) Load(ctx context.Context) ([]byte, error) {
	value, err := s.vault.Get(ctx, s.name)
	if errors.Is(err, secrets.ErrNotSet) {
		return nil, nil
	}
	return []byte(value), err
}

// Save stores data in the secret store that already holds the sign-in, because the environment of "mcpm run" does not
// say which store the user chose.
func (s SignIn) Save(ctx context.Context, data []byte) error {
	return s.vault.Renew(ctx, s.name, string(data))
}

// Delete removes the sign-in, if there is one.
func (s SignIn) Delete(ctx context.Context) error {
	if err := s.vault.Remove(ctx, s.name); !errors.Is(err, secrets.ErrNotSet) {
		return err
	}
	return nil
}

// Lock gives this process exclusive access to the sign-in.
func (s SignIn) Lock(ctx context.Context) (unlock func(), err error) {
	return disk.Lock(ctx, filepath.Join(filepath.Dir(s.vault.Path), "sign-in-"+s.name+".lock"), func() {})
}
