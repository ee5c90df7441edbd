package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxLogins is when the user gives up.
const maxLogins = 3

const stack = `stack "suite" {}
guard "default" {}
secret "client" { env = "CLIENT_SECRET" }
server "server" {
  url    = %q
  resume = true
  oauth {
    %s
  }
}
`

// A user has a home of their own, since scenarios run side by side.
type user struct {
	home, secret string
	logins       int
}

func newUser(url, scenario string, told briefing) (*user, error) {
	home, err := os.MkdirTemp("", "candidate")
	if err != nil {
		return nil, err
	}
	client := `client_metadata_url = "https://conformance-test.local/client-metadata.json"`
	if told.ClientSecret != "" {
		client = fmt.Sprintf("client_id = %q\nclient_secret = secret.client", told.ClientID)
	}
	if strings.Contains(scenario, "client-credentials") {
		client += "\ngrant = \"client_credentials\""
	}
	u := &user{home: home, secret: cmp.Or(told.ClientSecret, "fake-unused-value")}
	project := filepath.Join(home, "project")
	if err := errors.Join(os.Mkdir(project, 0o700),
		os.WriteFile(filepath.Join(project, "stack.hcl"), fmt.Appendf(nil, stack, url, client), 0o600)); err != nil {
		return nil, err
	}
	// The lock is to have the issuer. Elsewhere a capture's own requests would count for the client, or against it.
	return u, u.run("apply", "--auto-approve", fmt.Sprint("--offline=", !strings.HasPrefix(scenario, "auth/")))
}

func (u *user) mcpm(args ...string) *exec.Cmd {
	command := exec.Command("mcpm", args...)
	command.Dir, command.Stderr = filepath.Join(u.home, "project"), os.Stderr
	command.Env = append(os.Environ(), "HOME="+u.home, "CLIENT_SECRET="+u.secret)
	return command
}

func (u *user) run(args ...string) error {
	command := u.mcpm(args...)
	command.Stdout = os.Stderr
	return command.Run()
}

// helping signs in when an error asks for that, and has the client try again.
func (u *user) helping(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		for {
			result, err := next(ctx, method, request)
			if err == nil || !strings.Contains(err.Error(), "mcpm login") || u.logins == maxLogins {
				return result, err
			}
			log.Print(err)
			u.logins++
			if u.login() != nil {
				u.logins = maxLogins
			}
		}
	}
}

// login accepts another issuer, if mcpm says that the lock must have it first.
func (u *user) login() error {
	command := u.mcpm("login", "server")
	command.Stderr = nil
	said, err := command.CombinedOutput()
	log.Print(string(said))
	if err == nil || !strings.Contains(string(said), "--probe") {
		return err
	}
	return errors.Join(u.run("lock", "--probe", "server.server"), u.run("apply", "--auto-approve"),
		u.run("login", "server"))
}
