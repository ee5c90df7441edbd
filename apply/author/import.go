package author

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"mcpm/plan"
	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/importer"
	"mcpm/plan/workspace"
	"mcpm/providers/secrets"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/edit"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// ImportOptions select what to import.
type ImportOptions struct {
	// From names the clients to import from. If it is empty, all clients are read.
	From []string
	// IncludeHome also imports the servers in the user's personal files.
	IncludeHome bool
	Vars        map[string]string
	DryRun      bool
}

// Import adds the clients' servers to the stack, and creates the stack if there is none. It changes no client file,
// so a failure at any step loses nothing.
func Import(ctx context.Context, ws *workspace.Workspace, options ImportOptions) (importer.Report, error) {
	file, current, err := existingStack(ctx, ws, options.Vars)
	if err != nil {
		return importer.Report{}, err
	}
	proposal, err := importer.Propose(ctx, ws, importer.Options{
		From: options.From, IncludeHome: options.IncludeHome, Environ: os.Environ(),
		File: file, Stack: current, StoredValue: secretReader(ws.Vault(current.Name)),
	})
	if err != nil {
		return importer.Report{}, err
	}
	folders := proposeSkills(ws, current, options, &proposal)
	report := importer.Report{FormatVersion: change.FormatVersion, Summary: proposal.Summary, DryRun: options.DryRun}
	report.Stored = append([]string{}, sorted.Keys(proposal.Values)...)
	before, isNew := file.Data, !ws.HasStack()
	file.Data, report.Text, err = extendStack(ws, file, current.Name, proposal)
	if err != nil || isNew && bytes.Equal(before, file.Data) {
		return report, err
	}
	report.Created, report.Changed = isNew, !bytes.Equal(before, file.Data)
	cfg, err := config.Evaluate(ctx, ws, file, options.Vars)
	if err == nil {
		err = plan.Validate(ws, cfg)
	}
	if err != nil {
		return importer.Report{}, errors.Join(err, remedy.With(
			errors.New("the stack would not be valid, so nothing was imported"),
			"Import one client at a time with --from"))
	}
	if options.DryRun {
		return report, nil
	}
	if err := saveFolders(folders); err != nil {
		return report, err
	}
	return report, saveImport(ctx, ws, cfg.Name, file, report, proposal.Values)
}

// extendStack returns the stack file with the proposal added, and the added text. If there is no stack file and the
// proposal is empty, the data is nil.
func extendStack(
	ws *workspace.Workspace, file diag.File, name string, proposal importer.Proposal,
) (data []byte, added string, err error) {
	blocks := slices.Concat(proposal.Blocks, proposal.PerServer, proposal.StackWide)
	if file.Data == nil && len(blocks) > 0 {
		if len(proposal.Clients) == 0 {
			proposal.Clients = detectClients(ws)
		}
		file.Data = edit.Head(name, proposal.Clients)
		data = edit.Append(file, blocks)
		return data, strings.TrimSuffix(string(data), "\n"), nil
	}
	for _, server := range sorted.Keys(proposal.Reassigned) {
		file.Data, err = edit.SetClients(file, server, proposal.Reassigned[server])
		if err != nil {
			return nil, "", err
		}
	}
	for i, client := range proposal.Clients {
		blocks = slices.Insert(blocks, i, edit.ClientBlock(client))
	}
	return edit.Append(file, blocks), edit.Join(blocks), nil
}

// existingStack returns the stack's file and what it declares. If a project has no stack yet, both are empty.
func existingStack(
	ctx context.Context, ws *workspace.Workspace, vars map[string]string,
) (diag.File, *stack.Stack, error) {
	if !ws.HasStack() && !ws.Personal {
		return diag.File{Name: stack.FileName}, &stack.Stack{Name: defaultName(ws)}, nil
	}
	file, err := fileToExtend(ws)
	if err != nil {
		return file, nil, err
	}
	cfg, err := config.Evaluate(ctx, ws, file, vars)
	return file, cfg.Stack, err
}

// secretReader returns a function that reads a stored secret, and returns "" if the secret has no value.
func secretReader(vault secrets.Vault) func(context.Context, string) (string, error) {
	return func(ctx context.Context, name string) (string, error) {
		value, err := vault.Get(ctx, name)
		if err != nil && !errors.Is(err, secrets.ErrNotSet) {
			return "", fmt.Errorf("cannot read %s, to compare it with a client's: %w", addr.Secret(name), err)
		}
		return value, nil
	}
}

// saveImport stores the secrets before it writes the stack. Once the stack is written, an apply can overwrite the
// client entries that hold the only copy of the secrets' values.
func saveImport(
	ctx context.Context, ws *workspace.Workspace, name string, file diag.File, report importer.Report,
	values map[string]string,
) error {
	if len(values) > 0 {
		if err := ws.Checkout.Register(); err != nil {
			return err
		}
	}
	for _, secret := range report.Stored {
		err := secrets.Check(values[secret])
		if err == nil {
			_, err = ws.Vault(name).Set(ctx, secret, values[secret])
		}
		if err != nil {
			return fmt.Errorf("cannot store %s, so the stack was not changed: %w", addr.Secret(secret), err)
		}
	}
	if report.Created {
		if _, err := ignoreLocalFile(ws); err != nil {
			return err
		}
	}
	if !report.Changed {
		return nil
	}
	return save(ws, file)
}
