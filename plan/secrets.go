package plan

import (
	"context"
	"fmt"

	"errors"

	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// SecretList is the secrets that are declared or stored, without their values.
type SecretList struct {
	FormatVersion int            `json:"format_version"`
	Secrets       []SecretStatus `json:"secrets"`
}

// SecretStatus is how one secret stands.
type SecretStatus struct {
	Name string `json:"name"`
	// From is empty for a value that the stack no longer declares.
	From        From   `json:"from"`
	Description string `json:"description,omitempty"`
	// Stored is empty if "mcpm secret set" has not given it a value.
	Stored secrets.Store `json:"stored,omitempty"`
}

// Vault returns the checkout's stored secrets.
func (w *Workspace) Vault(stackName string) secrets.Vault {
	return w.Checkout.Vault(stackName, w.Machine.Getenv(secrets.StoreVariable))
}

// Secrets lists the checkout's secrets. It does not open the keychain.
func (w *Workspace) Secrets(ctx context.Context, vars map[string]string) (SecretList, error) {
	config, err := w.Load(ctx, vars)
	if err != nil {
		return SecretList{}, err
	}
	stored, err := w.Vault(config.Name).List()
	declared := map[string]SecretObject{}
	for _, secret := range config.Secrets {
		declared[secret.Name] = *secretObject(state.Secret{
			Description: secret.Description, Env: secret.Env, Command: secret.Command,
		}, w.Root())
	}
	list := SecretList{FormatVersion: ReportVersion, Secrets: []SecretStatus{}}
	for _, name := range union(keysOf(declared), keysOf(stored)) {
		list.Secrets = append(list.Secrets, SecretStatus{
			Name: name, From: declared[name].From, Description: declared[name].Description, Stored: stored[name],
		})
	}
	return list, err
}

// CheckStorable fails unless a stored value of that name would be used.
func (c Config) CheckStorable(name string) error {
	var names []string
	for _, secret := range c.Secrets {
		switch {
		case secret.Name != name:
			names = append(names, secret.Name)
		case secret.Env != "" || len(secret.Command) > 0:
			return remedy.With(
				fmt.Errorf("%s has an env or a command, so a stored value would not be used", addr.Secret(name)),
				"Remove that from its block in %s first", stack.FileName)
		default:
			return nil
		}
	}
	// The name is not repeated: it may be a value, typed in the wrong place.
	return remedy.With(errors.New("the stack declares no secret of that name"),
		"%s", diag.DidYouMean(name, names, `Add a block such as secret "my_token" {} to `+stack.FileName))
}
