package secret

import (
	"context"

	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/workspace"
	"mcpm/providers/secrets"
	"mcpm/spec/sorted"
)

// List is the result of "mcpm secret list". It has every secret that is declared or stored, without its value.
type List struct {
	FormatVersion int      `json:"format_version"`
	Secrets       []Status `json:"secrets"`
}

// Status is one secret in a [List].
type Status struct {
	Name string `json:"name"`
	// From is empty for a stored value that the stack no longer declares.
	From        From   `json:"from"`
	Description string `json:"description,omitempty"`
	// Stored is empty if "mcpm secret set" has not given the secret a value.
	Stored secrets.Store `json:"stored,omitempty"`
}

// ListAll lists the checkout's secrets, without opening the keychain.
func ListAll(ctx context.Context, ws *workspace.Workspace, vars map[string]string) (List, error) {
	cfg, err := config.Load(ctx, ws, vars)
	if err != nil {
		return List{}, err
	}
	stored, err := ws.Vault(cfg.Name).List()
	declared := map[string]Status{}
	for _, block := range cfg.Secrets {
		declared[block.Name] = Status{From: sourceOf(recordOf(block)), Description: block.Description}
	}
	list := List{FormatVersion: change.FormatVersion, Secrets: []Status{}}
	for _, name := range sorted.Union(sorted.Keys(declared), sorted.Keys(stored)) {
		status := declared[name]
		status.Name, status.Stored = name, stored[name]
		list.Secrets = append(list.Secrets, status)
	}
	return list, err
}
