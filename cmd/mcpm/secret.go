package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan"
	"mcpm/providers/secrets"
	"mcpm/spec/addr"
	"mcpm/spec/remedy"
)

func secretCommand() command {
	return command{
		name: "secret", operands: "set NAME | list | rm NAME", minOperands: 1, maxOperands: -1,
		summary: "store, list and remove the values of secrets",
		about: `"set" asks for the value, or reads all of stdin, less its last line end. It
goes into the OS keychain, or into an encrypted file where there is none, and
belongs to this checkout alone. "list" never shows a value.`,
		example: "mcpm secret set github_token\ngh auth token | mcpm secret set github_token\nmcpm secret list",
		bind:    bindSecret,
	}
}

func bindSecret(a *app, flags *pflag.FlagSet) action {
	a.formatFlag(flags)
	vars := varFlag(flags)
	return a.inWorkspace(func(ctx context.Context, workspace *plan.Workspace, operands []string) error {
		switch verb, names := operands[0], operands[1:]; {
		case verb == "list" && len(names) == 0:
			return a.listSecrets(ctx, workspace, vars)
		case verb == "set" && len(names) == 1:
			return a.setSecret(ctx, workspace, vars, names[0])
		case verb == "rm" && len(names) == 1:
			return a.removeSecret(ctx, workspace, names[0])
		case verb == "set" && len(names) > 1:
			return secretCommand().usageError("a value is never an argument, which other programs can see; set asks for it")
		}
		return secretCommand().usageError("say set NAME, list or rm NAME")
	})
}

func (a *app) setSecret(ctx context.Context, workspace *plan.Workspace, vars map[string]string, name string) error {
	config, err := workspace.Load(ctx, vars)
	if err != nil {
		return err
	}
	if err := config.CheckStorable(name); err != nil {
		return err
	}
	value, err := readSecret(ctx, fmt.Sprintf("Value of %s (not shown): ", addr.Secret(name)))
	if err != nil {
		return err
	}
	if err := secrets.Check(value); err != nil {
		return remedy.With(fmt.Errorf("%w, so nothing was stored", err), "Give the value as UTF-8 text")
	}
	if err := workspace.Checkout.Claim(); err != nil {
		return err
	}
	store, err := workspace.Vault(config.Name).Set(ctx, name, value)
	if err != nil {
		return fmt.Errorf("cannot store %s: %w", addr.Secret(name), err)
	}
	if applied, err := workspace.Checkout.Record(); err == nil {
		_ = workspace.Checkout.ForgetFailedStarts(applied.UsersOf(name)...) // The next start that works does the same.
	}
	if store == secrets.Keychain {
		a.aside().Say(fmt.Sprintf("Stored %s in the keychain.", addr.Secret(name)))
		return nil
	}
	a.aside().Say(fmt.Sprintf("Stored %s in an encrypted file.", addr.Secret(name)))
	a.aside().Say("Its key is in mcpm's home too: that hides the value from a search or a copy of the one file, not " +
		"from a program that runs as you.")
	return nil
}

func (a *app) removeSecret(ctx context.Context, workspace *plan.Workspace, name string) error {
	err := workspace.Vault("").Remove(ctx, name)
	if errors.Is(err, secrets.ErrNotSet) {
		// The name is not repeated: it may be a value, typed in the wrong place.
		return remedy.With(errors.New("no secret of that name has a stored value"), "See \"mcpm secret list\"")
	}
	if err != nil {
		return fmt.Errorf("cannot remove %s: %w", addr.Secret(name), err)
	}
	a.aside().Say(fmt.Sprintf("Removed the value of %s.", addr.Secret(name)))
	return nil
}

func (a *app) listSecrets(ctx context.Context, workspace *plan.Workspace, vars map[string]string) error {
	list, err := workspace.Secrets(ctx, vars)
	if err != nil {
		return err
	}
	return emit(a, list, view.Printer.Secrets)
}
