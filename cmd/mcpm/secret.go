package main

import (
	"context"
	"fmt"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/terminal"
	"mcpm/plan/resource/secret"
	"mcpm/plan/workspace"

	"github.com/spf13/pflag"

	"mcpm/cmd/mcpm/internal/view"
	"mcpm/providers/secrets"
	"mcpm/spec/addr"
)

func secretCommand() command {
	return command{
		name: "secret", operands: "set NAME | list | rm NAME", minOperands: 1, maxOperands: -1,
		summary: "store, list and remove the values of secrets",
		longHelp: `"set" asks for the value, or reads stdin without its final newline. The value
goes into the OS keychain, or into an encrypted file where there is none, and
belongs to this checkout alone. "list" never shows a value.`,
		example: "mcpm secret set github_token\ngh auth token | mcpm secret set github_token\nmcpm secret list",
		setUp:   setUpSecret,
	}
}

func setUpSecret(a *app, flags *pflag.FlagSet) action {
	a.formatFlag(flags)
	vars := varFlag(flags)
	return a.inWorkspace(func(ctx context.Context, ws *workspace.Workspace, operands []string) error {
		switch verb, names := operands[0], operands[1:]; {
		case verb == "list" && len(names) == 0:
			return a.listSecrets(ctx, ws, vars)
		case verb == "set" && len(names) == 1:
			return a.setSecret(ctx, ws, vars, names[0])
		case verb == "rm" && len(names) == 1:
			return a.removeSecret(ctx, ws, names[0])
		case verb == "set" && len(names) > 1:
			return secretCommand().usageError("a value is never an argument, which other programs can see; set asks for it")
		}
		return secretCommand().usageError("say set NAME, list or rm NAME")
	})
}

func (a *app) setSecret(ctx context.Context, ws *workspace.Workspace, vars map[string]string, name string) error {
	store, err := apply.SetSecret(ctx, ws, vars, name, func() (string, error) {
		return terminal.ReadSecret(ctx, fmt.Sprintf("Value of %s (not shown): ", addr.Secret(name)))
	})
	if err != nil {
		return err
	}
	if store == secrets.Keychain {
		a.messages().Println(fmt.Sprintf("Stored %s in the keychain.", addr.Secret(name)))
		return nil
	}
	a.messages().Println(fmt.Sprintf("Stored %s in an encrypted file.", addr.Secret(name)))
	a.messages().Println("Its key is in mcpm's home too: that hides the value from a search or a copy of the " +
		"one file, not from a program that runs as you.")
	return nil
}

func (a *app) removeSecret(ctx context.Context, ws *workspace.Workspace, name string) error {
	if err := apply.RemoveSecret(ctx, ws, name); err != nil {
		return err
	}
	a.messages().Println(fmt.Sprintf("Removed the value of %s.", addr.Secret(name)))
	return nil
}

func (a *app) listSecrets(ctx context.Context, ws *workspace.Workspace, vars map[string]string) error {
	list, err := secret.ListAll(ctx, ws, vars)
	if err != nil {
		return err
	}
	return printResult(a, list, view.Printer.Secrets)
}
