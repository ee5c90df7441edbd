package apply

import (
	"context"
	"errors"
	"fmt"

	"mcpm/plan/config"
	"mcpm/plan/workspace"
	"mcpm/providers/secrets"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// SetSecret stores a value for one of the stack's secrets, and returns the secret store that was used. It calls
// readValue only after checking that the secret takes a stored value.
func SetSecret(
	ctx context.Context, ws *workspace.Workspace, vars map[string]string, name string, readValue func() (string, error),
) (secrets.Store, error) {
	cfg, err := config.Load(ctx, ws, vars)
	if err != nil {
		return "", err
	}
	if err := checkStorable(cfg, name); err != nil {
		return "", err
	}
	value, err := readValue()
	if err != nil {
		return "", err
	}
	return storeSecret(ctx, ws, cfg.Name, name, value)
}

// storeSecret stores a value, and clears the start failures of the servers that use it.
func storeSecret(ctx context.Context, ws *workspace.Workspace, stackName, name, value string) (secrets.Store, error) {
	if err := secrets.Check(value); err != nil {
		return "", remedy.With(fmt.Errorf("%w, so nothing was stored", err), "Give the value as UTF-8 text")
	}
	if err := ws.Checkout.Register(); err != nil {
		return "", err
	}
	store, err := ws.Vault(stackName).Set(ctx, name, value)
	if err != nil {
		return "", fmt.Errorf("cannot store %s: %w", addr.Secret(name), err)
	}
	if applied, err := ws.Checkout.Record(); err == nil {
		_ = ws.Checkout.ForgetFailedStarts(applied.UsersOf(name)...) // If this fails, a successful start clears them.
	}
	return store, nil
}

// checkStorable fails unless the stack declares the secret, and takes its value from the secret store.
func checkStorable(cfg config.Config, name string) error {
	var names []string
	for _, secret := range cfg.Secrets {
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
	// The error omits the name, because the user may have typed the secret's value by mistake.
	return remedy.With(errors.New("the stack declares no secret of that name"),
		"%s", diag.DidYouMean(name, names, `Add a block such as secret "my_token" {} to `+stack.FileName))
}

// RemoveSecret removes a stored value.
func RemoveSecret(ctx context.Context, ws *workspace.Workspace, name string) error {
	err := ws.Vault("").Remove(ctx, name)
	if errors.Is(err, secrets.ErrNotSet) {
		// The error omits the name, because the user may have typed the secret's value by mistake.
		return remedy.With(errors.New("no secret of that name has a stored value"), `See "mcpm secret list"`)
	}
	if err != nil {
		return fmt.Errorf("cannot remove %s: %w", addr.Secret(name), err)
	}
	return nil
}
