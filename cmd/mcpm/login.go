package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/cmd/mcpm/internal/cli"
	"mcpm/guard/remote/oauth"
	"mcpm/plan/workspace"
	"mcpm/providers/browser"
	"mcpm/spec/addr"
	"mcpm/spec/credential"
)

func loginCommand() cli.Command {
	return cli.Command{
		Name: "login", Operands: "SERVER", MinOperands: 1, MaxOperands: 1,
		Summary: "sign in to a remote server, for every client",
		LongHelp: `Signs in with OAuth and puts the tokens into the secret store. It opens a browser:
the one that BROWSER names, or the system's. Over SSH, or with --no-browser, it
shows a code to enter on another device, or an address to open there. In that case
it asks for the address that the browser was redirected to.`,
		Example: "mcpm login docs\nmcpm login docs --no-browser",
		SetUp: func(a *cli.App, flags *pflag.FlagSet) cli.Action {
			headless := flags.Bool("no-browser", false, "do not open a browser")
			vars := cli.VarFlag(flags)
			return a.InWorkspace(func(ctx context.Context, ws *workspace.Workspace, operands []string) error {
				server := addr.Server(strings.TrimPrefix(operands[0], "server."))
				const withSecrets = true
				signIn, err := apply.FindSignIn(ctx, ws, vars, server.Name(), withSecrets)
				if err != nil {
					return err
				}
				user := oauth.User{Out: os.Stderr, In: os.Stdin}
				if !*headless {
					user.Open = browser.Find(os.Getenv)
				}
				a.Stderr().Println(fmt.Sprintf("Signing in to %s at %s.", server, credential.Hide("", signIn.URL)))
				result, err := oauth.Login(ctx, signIn.Config, user)
				if err != nil {
					return fmt.Errorf("cannot sign in to %s: %w", server, err)
				}
				printLogin(a, server, signIn, result)
				return nil
			})
		},
	}
}

// printLogin confirms a sign-in, and warns if it will expire or if the clients will not use it.
func printLogin(a *cli.App, server addr.Address, signIn apply.SignIn, result oauth.SignIn) {
	out := a.Stdout()
	out.Println(fmt.Sprintf("Signed in to %s through %s.", server, result.Issuer))
	if len(result.Scopes) > 0 {
		out.Println("Scopes: " + strings.Join(result.Scopes, " "))
	}
	if !result.Refreshable && !signIn.Client.Credentials {
		out.Println("The issuer gave no refresh token, so you will have to sign in again when this token expires.")
	}
	if !signIn.Bridged {
		out.Println("The clients reach this URL by themselves, and do not use this sign-in. " +
			"To make them use it, give the server an oauth {} block and apply.")
	}
}
