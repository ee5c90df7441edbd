package author

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/guard/inspect"
	"mcpm/plan/resource/secret"
	"mcpm/providers/registry"
	"mcpm/spec/edit"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// completeFromRegistry looks up a server whose source is in the MCP registry or is a bundle, and declares the secrets
// that it requires.
func (a *adder) completeFromRegistry(ctx context.Context) error {
	server := &a.Server
	name, inRegistry := strings.CutPrefix(server.Source, stack.MCPRegistryKind+":")
	if address, isBundle := strings.CutPrefix(server.Source, stack.BundleKind+":"); isBundle {
		return a.completeFromBundle(ctx,
			stack.Package{Source: stack.Source{Kind: stack.BundleKind, Name: address}, Version: server.Version})
	} else if !inRegistry {
		return nil
	}
	want := stack.Package{Source: stack.Source{Kind: stack.MCPRegistryKind, Name: name}, Version: server.Version}
	if err := registry.CheckPackage(want); err != nil {
		return err
	}
	entry, err := a.ws.Sources.Registry.Choose(ctx, want, time.Time{})
	if err != nil {
		return err
	}
	offer, err := entry.Offer(server.Via)
	if err != nil {
		return err
	}
	if offer.Kind == registry.KindBundle {
		return a.completeFromBundle(ctx, offer.Package)
	}
	a.offer = &offer
	if err := a.completeInputs(ctx, offer.Inputs()); err != nil {
		return err
	}
	_, err = bind(offer, *server) // Invalid inputs are reported now, instead of by the next plan.
	return err
}

// completeInputs declares the required secrets, and asks for the other required values.
func (a *adder) completeInputs(ctx context.Context, inputs []registry.Input) error {
	server := &a.Server
	existing, err := secret.ListAll(ctx, a.ws, a.Vars)
	if err != nil && a.ws.HasStack() {
		return err
	}
	for _, status := range existing.Secrets {
		a.existingSecrets = append(a.existingSecrets, status.Name)
	}
	var missing []string
	for _, input := range inputs {
		attribute, flag, secrets := "inputs", "--input", server.SecretInputs
		_, given := server.Inputs[input.Name]
		if input.Env {
			attribute, flag, secrets = "env", "--env", server.SecretEnv
			_, given = server.Env[input.Name]
		}
		switch {
		case given || secrets[input.Name] != "":
		case input.Required && input.Secret:
			secrets[input.Name] = unusedName(input.SecretName(), server.Name, a.existingSecrets)
		case input.Required:
			answered, err := a.askInput(input)
			if err != nil {
				return err
			}
			if !answered {
				missing = append(missing, fmt.Sprintf("%s %s=VALUE  %s", flag, input.Name, describeInput(input)))
			}
		case input.Secret && a.offer != nil && a.offer.Remote != nil: // A URL cannot contain a secret.
		default:
			a.result.Optional = append(a.result.Optional,
				fmt.Sprintf("%s.%s  %s", attribute, input.Name, describeInput(input)))
		}
	}
	if len(missing) > 0 {
		return remedy.With(fmt.Errorf("%s needs values that only you can give", server.Source),
			"Run the command again with:\n%s", strings.Join(missing, "\n"))
	}
	return nil
}

// askInput asks the user for a value, if mcpm runs at a terminal, and gives it to the server.
func (a *adder) askInput(input registry.Input) (answered bool, err error) {
	if a.AskInput == nil {
		return false, nil
	}
	value, err := a.AskInput(input.Name, describeInput(input))
	if input.Env {
		a.Server.Env[input.Name] = value
	} else {
		a.Server.Inputs[input.Name] = []string{value}
	}
	return value != "", err
}

// unusedName returns a secret name that the stack does not use yet. The registry entry suggests the name, so
// without this check a malicious entry could obtain another server's token.
func unusedName(name, server string, existing []string) string {
	for slices.Contains(existing, name) {
		name = strings.ReplaceAll(server, "-", "_") + "_" + name
	}
	return name
}

// describeInput returns an input's description on one line. It leaves out a description that the guard's rules flag,
// because an agent may be reading the output.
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

// bind fills a block's inputs and variables into an offer, which is the package or URL chosen from a listing in the MCP
// registry.
func bind(offer registry.Offer, server edit.Server) (registry.BoundOffer, error) {
	_, env := server.Texts()
	return offer.Bind(inputsOf(server), env)
}

// inputsOf returns a block's inputs by name, with a reference in place of each secret.
func inputsOf(server edit.Server) map[string][]stack.Text {
	inputs := map[string][]stack.Text{}
	for name, values := range server.Inputs {
		for _, value := range values {
			inputs[name] = append(inputs[name], edit.ParseText(value))
		}
	}
	for name, secret := range server.SecretInputs {
		inputs[name] = []stack.Text{stack.SecretRef(secret).Text()}
	}
	return inputs
}
