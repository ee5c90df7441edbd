package main

import (
	"context"
	"fmt"
	"strings"

	"mcpm/plan/workspace"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/guard/remote/oauth"
	"mcpm/spec/addr"
)

func logoutCommand() command {
	return command{
		name: "logout", operands: "SERVER", minOperands: 1, maxOperands: 1,
		summary:  "revoke and forget the sign-in to a remote server",
		longHelp: `Asks the issuer to revoke the tokens, and forgets them even if it does not.`,
		example:  "mcpm logout docs",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			vars := varFlag(flags)
			return a.inWorkspace(func(ctx context.Context, ws *workspace.Workspace, operands []string) error {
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
					a.stdout().Println(fmt.Sprintf("You were not signed in to %s.", server))
				case result.NotRevoked != nil:
					a.stdout().Println(fmt.Sprintf("Forgot the sign-in to %s, but its tokens may still be good: %s", server,
						strings.ReplaceAll(result.NotRevoked.Error(), "\n", ". ")))
				default:
					a.stdout().Println(fmt.Sprintf("Signed out of %s. Its tokens are revoked.", server))
				}
				return nil
			})
		},
	}
}
