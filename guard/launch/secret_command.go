package launch

import (
	"context"
	"os"

	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/stack"
)

// runSecretCommand returns the value that a secret's command prints.
func (l launcher) runSecretCommand(ctx context.Context, secret state.Secret) (string, error) {
	site, siteErr := l.site()
	// The command was reviewed for the checkout that applied it, not for a worktree.
	l.values = map[stack.Ref]string{stack.RefRoot: l.record.Root}
	command := secrets.Command{Args: l.expandAll(secret.Command), Dir: l.record.Root}
	command.Args[0] = l.programPath(command.Args[0], secret.Program)
	if !secret.IsBrokered() {
		return command.Value(ctx)
	}
	if siteErr != nil {
		return "", siteErr
	}
	isolated, err := site.IsolateCommand(command, os.Environ())
	if err != nil {
		return "", err
	}
	return isolated.Value(ctx)
}
