package config

import (
	"context"

	"mcpm/plan/workspace"
	"mcpm/spec/stack"
)

// FindServer returns a server as the stack declares it for this user. It returns nil if the stack lacks the server, or
// is not valid.
func FindServer(ctx context.Context, ws *workspace.Workspace, name string) *stack.Server {
	cfg, err := Load(ctx, ws, nil)
	if err != nil {
		return nil
	}
	for i := range cfg.Servers {
		if cfg.Servers[i].Name == name {
			return &cfg.Servers[i]
		}
	}
	return nil
}
