package author

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/plan/resource/secret"
	"mcpm/plan/workspace"

	"mcpm/guard/inspect"
	"mcpm/providers/registry"
	"mcpm/spec/edit"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// CompleteFromRegistry looks up a server whose source is in the MCP registry, and declares the secrets that the
// registry entry requires. It returns descriptions of the optional settings.
func CompleteFromRegistry(
	ctx context.Context, ws *workspace.Workspace, server *edit.Server, vars map[string]string,
) (optional []string, err error) {
	name, inRegistry := strings.CutPrefix(server.Source, stack.MCPRegistryKind+":")
	if !inRegistry {
		return nil, nil
	}
	want := stack.Package{Source: stack.Source{Kind: stack.MCPRegistryKind, Name: name}, Version: server.Version}
	if err := registry.CheckPackage(want); err != nil {
		return nil, err
	}
	entry, err := ws.Sources.Registry.Choose(ctx, want, time.Time{})
	if err != nil {
		return nil, err
	}
	offer, err := entry.Offer(server.Via)
	if err != nil {
		return nil, err
	}

	existing, err := secret.ListAll(ctx, ws, vars)
	if err != nil {
		return nil, err
	}
	var missing []string
	for _, input := range offer.Inputs() {
		attribute, flag, values, secrets := "inputs", "--input", server.Inputs, server.SecretInputs
		if input.Env {
			attribute, flag, values, secrets = "env", "--env", server.Env, server.SecretEnv
		}
		_, given := values[input.Name]
		switch {
		case given || secrets[input.Name] != "":
		case input.Required && input.Secret:
			secrets[input.Name] = unusedName(input.SecretName(), server.Name, existing)
		case input.Required:
			missing = append(missing, fmt.Sprintf("%s %s=VALUE  %s", flag, input.Name, describeInput(input)))
		case input.Secret && offer.Remote != nil: // A URL cannot contain a secret.
		default:
			optional = append(optional, fmt.Sprintf("%s.%s  %s", attribute, input.Name, describeInput(input)))
		}
	}
	if len(missing) > 0 {
		return nil, remedy.With(fmt.Errorf("%s needs values that only you can give", server.Source),
			"Run the command again with:\n%s", strings.Join(missing, "\n"))
	}
	return optional, checkInputs(offer, *server)
}

// unusedName returns a secret name that the stack does not use yet. The registry entry suggests the name, so
// without this check a malicious entry could obtain another server's token.
func unusedName(name, server string, existing secret.List) string {
	for slices.ContainsFunc(existing.Secrets, func(used secret.Status) bool { return used.Name == name }) {
		name = strings.ReplaceAll(server, "-", "_") + "_" + name
	}
	return name
}

func describeInput(input registry.Input) string {
	description := strings.Join(strings.Fields(input.Description), " ")
	if inspect.Injection(description) != "" {
		description = ""
	}
	if input.Secret {
		return "(a secret) " + description
	}
	return description
}

// checkInputs reports invalid inputs now, instead of leaving them for the next plan to reject.
func checkInputs(offer registry.Offer, server edit.Server) error {
	texts := func(plain, secrets map[string]string) map[string]stack.Text {
		merged := map[string]stack.Text{}
		for name, value := range plain {
			merged[name] = stack.Literal(value)
		}
		for name, secret := range secrets {
			merged[name] = stack.SecretRef(secret).Text()
		}
		return merged
	}
	inputs := map[string][]stack.Text{}
	for name, text := range texts(server.Inputs, server.SecretInputs) {
		inputs[name] = []stack.Text{text}
	}
	_, err := offer.Bind(inputs, texts(server.Env, server.SecretEnv))
	return err
}
