package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"mcpm/plan/workspace"

	"github.com/spf13/pflag"

	"mcpm/apply"
	"mcpm/guard/remote/oauth"
	"mcpm/providers/browser"
	"mcpm/spec/addr"
	"mcpm/spec/credential"
)

func loginCommand() command {
	return command{
		name: "login", operands: "SERVER", minOperands: 1, maxOperands: 1,
		summary: "sign in to a remote server, for every client",
		longHelp: `Signs in with OAuth and puts the tokens into the secret store. It opens a browser:
the one that BROWSER names, or the system's. Over SSH, or with --no-browser, it
shows a code to enter on another device, or an address to open there. In that case
it asks for the address that the browser was redirected to.`,
		example: "mcpm login docs\nmcpm login docs --no-browser",
		setUp: func(a *app, flags *pflag.FlagSet) action {
			headless := flags.Bool("no-browser", false, "do not open a browser")
			vars := varFlag(flags)
			return a.inWorkspace(func(ctx context.Context, ws *workspace.Workspace, operands []string) error {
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
				a.stderr().Println(fmt.Sprintf("Signing in to %s at %s.", server, credential.Hide("", signIn.URL)))
				result, err := oauth.Login(ctx, signIn.Config, user)
				if err != nil {
					return fmt.Errorf("cannot sign in to %s: %w", server, err)
				}
				a.printLogin(server, signIn, result)
				return nil
			})
		},
	}
}

func (a *app) printLogin(server addr.Address, signIn apply.SignIn, result oauth.SignIn) {
	out := a.stdout()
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
