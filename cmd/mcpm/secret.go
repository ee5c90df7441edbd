package main

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/cmd/mcpm/internal/terminal"
	"mcpm/cmd/mcpm/internal/view"
	"mcpm/plan/resource/secret"
	"mcpm/plan/workspace"
	"mcpm/providers/secrets"
	"mcpm/spec/addr"
)

func secretCommand() cli.Command {
	return cli.Command{
		Name: "secret", Operands: "set NAME | list | rm NAME", MinOperands: 1, MaxOperands: -1,
		Summary: "store, list and remove the values of secrets",
		LongHelp: `"set" asks for the value, or reads stdin without its final newline. The value
goes into the OS keychain, or into an encrypted file where there is none, and
belongs to this checkout alone. "list" never shows a value.`,
		Example: "mcpm secret set github_token\ngh auth token | mcpm secret set github_token\nmcpm secret list",
		SetUp:   setUpSecret,
	}
}

func setUpSecret(a *cli.App, flags *pflag.FlagSet) cli.Action {
	a.FormatFlag(flags)
	vars := cli.VarFlag(flags)
	return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, operands []string) error {
		switch verb, names := operands[0], operands[1:]; {
		case verb == "list" && len(names) == 0:
			return listSecrets(ctx, a, ws, vars)
		case verb == "set" && len(names) == 1:
			return setSecret(ctx, a, ws, vars, names[0])
		case verb == "rm" && len(names) == 1:
			return removeSecret(ctx, a, ws, names[0])
		case verb == "set" && len(names) > 1:
			return secretCommand().UsageError("a value is never an argument, which other programs can see; set asks for it")
		}
		return secretCommand().UsageError("say set NAME, list or rm NAME")
	})
}

func setSecret(ctx context.Context, a *cli.App, ws *workspace.Workspace, vars map[string]string, name string) error {
	store, err := apply.SetSecret(ctx, ws, vars, name, func() (string, error) {
		return terminal.ReadSecret(ctx, fmt.Sprintf("Value of %s (not shown): ", addr.Secret(name)))
	})
	if err != nil {
		return err
	}
	if store == secrets.Keychain {
		a.Messages().Println(fmt.Sprintf("Stored %s in the keychain.", addr.Secret(name)))
		return nil
	}
	a.Messages().Println(fmt.Sprintf("Stored %s in an encrypted file.", addr.Secret(name)))
	a.Messages().Println("Its key is in mcpm's home too: that hides the value from a search or a copy of the " +
		"one file, not from a program that runs as you.")
	return nil
}

func removeSecret(ctx context.Context, a *cli.App, ws *workspace.Workspace, name string) error {
	if err := apply.RemoveSecret(ctx, ws, name); err != nil {
		return err
	}
	a.Messages().Println(fmt.Sprintf("Removed the value of %s.", addr.Secret(name)))
	return nil
}

func listSecrets(ctx context.Context, a *cli.App, ws *workspace.Workspace, vars map[string]string) error {
	list, err := secret.ListAll(ctx, ws, vars)
	if err != nil {
		return err
	}
	return cli.PrintResult(a, list, view.Printer.Secrets)
}
