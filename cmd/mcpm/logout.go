package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/guard/remote/oauth"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
)

func logoutCommand() cli.Command {
	return cli.Command{
		Name: "logout", Operands: "SERVER", MinOperands: 1, MaxOperands: 1,
		Summary:  "revoke and forget the sign-in to a remote server",
		LongHelp: `Asks the issuer to revoke the tokens, and forgets them even if it does not.`,
		Example:  "mcpm logout docs",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			vars := cli.VarFlag(flags)
			return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, operands []string) error {
				server := addr.Server(strings.TrimPrefix(operands[0], "server."))
				const withSecrets = true
				signIn, err := apply.FindSignIn(ctx, ws, vars, server.Name(), withSecrets)
				if err != nil { // Signing out must work even if the client secret is missing.
					signIn, err = apply.FindSignIn(ctx, ws, vars, server.Name(), !withSecrets)
					if err != nil {
						return err
					}
				}
				switch result, err := oauth.Logout(ctx, signIn.Config); {
				case err != nil:
					return fmt.Errorf("cannot sign out of %s: %w", server, err)
				case !result.SignedIn:
					a.Stdout().Println(fmt.Sprintf("You were not signed in to %s.", server))
				case result.NotRevoked != nil:
					a.Stdout().Println(fmt.Sprintf("Forgot the sign-in to %s, but its tokens may still be good: %s", server,
						strings.ReplaceAll(result.NotRevoked.Error(), "\n", ". ")))
				default:
					a.Stdout().Println(fmt.Sprintf("Signed out of %s. Its tokens are revoked.", server))
				}
				return nil
			})
		},
	}
}
