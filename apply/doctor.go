package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"time"

	"mcpm/apply/probe"
	"mcpm/guard/launch"
	"mcpm/guard/pins"
	"mcpm/guard/remote/oauth"
	"mcpm/plan/audit/doctor"
	"mcpm/plan/inventory"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// CheckSignIns adds a finding to the diagnosis for each problem that would prevent signing in to an applied remote
// server.
func CheckSignIns(ctx context.Context, ws *workspace.Workspace, diagnosis *doctor.Diagnosis) {
	for _, name := range sorted.Keys(diagnosis.Applied.Servers) {
		recorded := diagnosis.Applied.Servers[name]
		if recorded.Remote == nil || recorded.Disabled || len(recorded.Remote.SecretHeaders) > 0 {
			continue
		}
		process, err := launch.PrepareFromRecord(ctx, launch.Options{
			Home: ws.Home, Record: diagnosis.Applied, Server: name, Root: ws.Root(), Anonymous: true,
		})
		var findings []finding.Finding
		if signIn, _ := process.SignIn(); err == nil {
			findings, err = oauth.Diagnose(ctx, signIn)
		}
		for _, found := range findings {
			found.Address, found.Message = addr.Server(name), addr.Server(name).String()+": "+found.Message
			diagnosis.Findings = append(diagnosis.Findings, found)
		}
		if err != nil {
			diagnosis.AddFinding(finding.Warning, finding.SignInUnchecked, addr.Server(name),
				"could not be asked how to sign in", "Check its URL, and your proxy.", strings.Split(err.Error(), "\n")...)
		}
	}
	finding.Sort(diagnosis.Findings)
}

// CheckHandshakes starts each applied server and each unmanaged command in the clients' files. It adds the number
// of tools that each one lists to the diagnosis.
func CheckHandshakes(ctx context.Context, ws *workspace.Workspace, diagnosis *doctor.Diagnosis) {
	applied := diagnosis.Applied
	for _, name := range sorted.Keys(applied.Servers) {
		server := applied.Servers[name]
		isOn := !server.Disabled && !ws.Checkout.SwitchedOff(name)
		mcpmCanStart := !server.Direct && (server.Remote == nil || server.Bridged && !ws.Offline)
		if isOn && mcpmCanStart {
			listTools(ctx, ws, diagnosis, addr.Server(name), func() (launch.Process, error) {
				return launch.PrepareTemporary(ctx, ws.Home, ws.Root(), applied.Stack+"/"+name, io.Discard)
			})
		}
	}
	// The same command may be in several clients, and is started only once.
	started := map[string]bool{}
	for _, entry := range diagnosis.ActiveEntries {
		key := fmt.Sprint(entry.Entry.Command, entry.Entry.Args, entry.Entry.Env)
		server := applied.Files[entry.File.Resolved].Entries[entry.Name].ServerName(entry.Name)
		startedAbove := inventory.AppliedBy([]state.Record{applied}, entry) != "" && !applied.Servers[server].Direct
		if entry.Entry.Command == "" || startedAbove || started[key] {
			continue
		}
		started[key] = true
		earlierCount := len(diagnosis.Findings)
		listTools(ctx, ws, diagnosis, entry.Address(), func() (launch.Process, error) {
			return prepareAsClient(entry, ws.Root())
		})
		// An unmanaged entry may hold credentials, which the server may have printed.
		for i, found := range diagnosis.Findings[earlierCount:] {
			diagnosis.Findings[earlierCount+i].Message = entry.Mask(found.Message)
			for j, line := range found.Output {
				found.Output[j] = entry.Mask(line)
			}
		}
	}
	finding.Sort(diagnosis.Findings)
}

// prepareAsClient returns the process for an entry, with the entry's variables expanded as its client would expand
// them.
func prepareAsClient(entry inventory.Entry, root string) (launch.Process, error) {
	reference := regexp.MustCompile(`\$\{(?:env:)?(\w+)(?::-([^}]*))?\}`)
	expand := func(text string) string {
		return reference.ReplaceAllStringFunc(strings.ReplaceAll(text, "${workspaceFolder}", root),
			func(match string) string {
				parts := reference.FindStringSubmatch(match)
				return cmp.Or(os.Getenv(parts[1]), parts[2])
			})
	}
	argv, env := []string{expand(entry.Entry.Command)}, os.Environ()
	for _, arg := range entry.Entry.Args {
		argv = append(argv, expand(arg))
	}
	for name, value := range entry.Entry.Env {
		env = append(env, name+"="+expand(value))
	}
	return launch.Command(argv, env, cmp.Or(expand(entry.Entry.Cwd), root))
}

// listTools starts one server, and adds either its number of tools or its failure to the diagnosis.
func listTools(
	ctx context.Context, ws *workspace.Workspace, diagnosis *doctor.Diagnosis, address addr.Address,
	prepare func() (launch.Process, error),
) {
	_, done := ws.Track("starting " + address.String())
	defer done()
	began := time.Now()
	process, err := prepare()
	var listing probe.ListResult
	if err == nil {
		defer process.Close()
		listing, err = probe.List(ctx, process.Run, probe.Handshake)
		process.RecordStart(err)
	}
	result := doctor.Handshake{Address: address, Milliseconds: time.Since(began).Milliseconds()}
	if failure, started := errors.AsType[*probe.Failure](err); started {
		failure.Redact(process)
		diagnosis.AddFinding(finding.Error, finding.HandshakeFailed, address, "does not list its tools: "+failure.Reason,
			"Its last lines are above, if it wrote any.", failure.Output...)
	} else if err != nil {
		problem, advice := remedy.Split(err)
		diagnosis.AddFinding(finding.Error, finding.HandshakeFailed, address, "does not start: "+problem, advice+".")
	} else {
		result.Tools = new(len(pins.NewCatalog(listing.Definitions, nil).Names(pins.Tool)))
	}
	diagnosis.Handshakes = append(diagnosis.Handshakes, result)
}
