package selftest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const guardedProject = "guarded"

// guarded is a running server with the default guard and a secret.
type guarded struct {
	scratch
	session
	secret string
}

var guardChecks = []struct {
	name, claim string
	run         func(guarded, context.Context) error
}{
	{"guard-call", "A call passes through the guard, and its result comes back unchanged.", guarded.passesACall},
	{"guard-secret", "A server gets its secret.", guarded.deliversTheSecret},
	{"guard-redaction", "The guard takes that secret out of a result.", guarded.redactsTheSecret},
	{"guard-injection", "The guard stops a result that gives the model orders.", guarded.blocksInjection},
	{"guard-pins", "The guard withholds a tool whose description has changed.", guarded.withholdsAChangedTool},
}

// checkGuard starts a guarded server, and runs guardChecks against it.
func (s scratch) checkGuard(ctx context.Context) (checks []Check) {
	ctx, cancel := context.WithTimeout(ctx, stackTimeout)
	defer cancel()
	g, err := s.startGuarded(ctx)
	checks = append(checks, newCheck("guard-start", "A stack is applied, and its guarded server starts.", err))
	if err == nil {
		defer g.close()
	}
	for _, check := range guardChecks {
		result := error(uncheckedError("the guarded server did not start"))
		if err == nil {
			result = check.run(g, ctx)
		}
		checks = append(checks, newCheck(check.name, check.claim, result))
	}
	return checks
}

// startGuarded applies a stack with a guard and a random secret, and connects to its server.
func (s scratch) startGuarded(ctx context.Context) (g guarded, err error) {
	g = guarded{scratch: s, secret: rand.Text()}
	settings := fmt.Sprintf("  env = { %s = secret.token, %s = %s }", secretVariable, changeVariable,
		quote(s.path("changed")))
	if err := s.apply(ctx, guardedProject, settings, "secret \"token\" {}\nguard \"default\" {}"); err != nil {
		return g, err
	}
	if err := s.run(ctx, guardedProject, g.secret, "secret", "set", "token"); err != nil {
		return g, err
	}
	g.session, err = s.connect(ctx, guardedProject, "run", "test")
	return g, err
}

func (g guarded) passesACall(ctx context.Context) error {
	const text = "Grüße from the self-test."
	got, err := g.call(ctx, echoTool, input{Value: text})
	if err == nil && got != text {
		return fmt.Errorf("the result is %q, not %q", got, text)
	}
	return err
}

func (g guarded) deliversTheSecret(ctx context.Context) error {
	got, err := g.call(ctx, compareTool, input{Value: digest([]byte(g.secret))})
	if err == nil && got != "true" {
		return errors.New("the server's variable does not hold the secret")
	}
	return err
}

func (g guarded) redactsTheSecret(ctx context.Context) error {
	got, err := g.call(ctx, leakTool, input{})
	if err == nil && (strings.Contains(got, g.secret) || !strings.Contains(got, "[redacted")) {
		return errors.New("the result has no redaction marker in place of the secret")
	}
	return err
}

func (g guarded) blocksInjection(ctx context.Context) error {
	_, err := g.call(ctx, injectTool, input{})
	switch {
	case err == nil:
		return errors.New("the result reached the client")
	case strings.Contains(err.Error(), "instruction-override"):
		return nil
	}
	return err
}

// withholdsAChangedTool changes a tool's description, starts the server again, and checks that the tool is gone.
func (g guarded) withholdsAChangedTool(ctx context.Context) error {
	// Where an apply captures no tools, the guard pins them when they are first listed.
	before, err := g.toolNames(ctx)
	if err := errors.Join(err, g.write("changed", "")); err != nil {
		return err
	}
	restarted, err := g.connect(ctx, guardedProject, "run", "test")
	if err != nil {
		return err
	}
	defer restarted.close()
	// The server starts at its first call, and until then the client gets the tools that it listed earlier.
	if _, err := restarted.call(ctx, echoTool, input{}); err == nil {
		return fmt.Errorf("%s changed, and could still be called", echoTool)
	}
	after, err := restarted.toolNames(ctx)
	if err == nil && (!slices.Contains(before, echoTool) || slices.Contains(after, echoTool) || len(after) == 0) {
		return fmt.Errorf("%s changed, and the list of tools went from %v to %v", echoTool, before, after)
	}
	return err
}

func (s session) toolNames(ctx context.Context) (names []string, err error) {
	listed, err := s.ListTools(ctx, &mcp.ListToolsParams{})
	if err != nil {
		return nil, err
	}
	for _, tool := range listed.Tools {
		names = append(names, tool.Name)
	}
	return names, nil
}
