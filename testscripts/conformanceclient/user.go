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

// maxLogins is the number of sign-ins after which the user gives up.
const maxLogins = 3

const stack = `stack "suite" {}
guard "default" {}
secret "client" { env = "CLIENT_SECRET" }
server "server" {
  url    = %q
  oauth {
    %s
  }
}
`

// user simulates a person who runs mcpm. Each user has a separate home folder, because scenarios run in parallel.
type user struct {
	home, secret string
	logins       int
}

func newUser(url, scenario string, settings scenarioContext) (*user, error) {
	home, err := os.MkdirTemp("", "conformanceclient")
	if err != nil {
		return nil, err
	}
	client := `client_metadata_url = "https://conformance-test.local/client-metadata.json"`
	if settings.ClientSecret != "" {
		client = fmt.Sprintf("client_id = %q\nclient_secret = secret.client", settings.ClientID)
	}
	if strings.Contains(scenario, "client-credentials") {
		client += "\ngrant = \"client_credentials\""
	}
	u := &user{home: home, secret: cmp.Or(settings.ClientSecret, "fake-unused-value")}
	project := filepath.Join(home, "project")
	if err := errors.Join(os.Mkdir(project, 0o700),
		os.WriteFile(filepath.Join(project, "stack.hcl"), fmt.Appendf(nil, stack, url, client), 0o600)); err != nil {
		return nil, err
	}
	// Sign-in scenarios need the issuer in the lock, so they apply online. The others apply offline, because the
	// suite would count the requests of a tool capture as the client's.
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

// loginOnDemand is middleware that signs in when an error suggests "mcpm login", and then repeats the request.
func (u *user) loginOnDemand(next mcp.MethodHandler) mcp.MethodHandler {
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

// login signs in. If mcpm refuses an issuer that the lock does not have, login updates the lock and tries again.
func (u *user) login() error {
	command := u.mcpm("login", "server")
	command.Stderr = nil
	output, err := command.CombinedOutput()
	log.Print(string(output))
	if err == nil || !strings.Contains(string(output), "--probe") {
		return err
	}
	return errors.Join(u.run("lock", "--probe", "server.server"), u.run("apply", "--auto-approve"),
		u.run("login", "server"))
}
