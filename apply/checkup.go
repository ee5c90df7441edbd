package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"mcpm/apply/probe"
	"mcpm/guard/launch"
	"mcpm/guard/pins"
	"mcpm/guard/remote/oauth"
	"mcpm/plan"
	"mcpm/plan/audit/doctor"
	"mcpm/plan/inventory"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/remedy"
)

// CheckSignIns asks each URL that mcpm bridges to how one signs in to it.
func CheckSignIns(ctx context.Context, workspace *plan.Workspace, diagnosis *doctor.Diagnosis) {
	for _, name := range slices.Sorted(maps.Keys(diagnosis.Applied.Servers)) {
		server := diagnosis.Applied.Servers[name]
		if server.Remote == nil || server.Disabled || len(server.Remote.SecretHeaders) > 0 {
			continue
		}
		process, err := launch.Rehearse(ctx, launch.TrialRun{
			Home: workspace.Home, Record: diagnosis.Applied, Server: name, Root: workspace.Root(), Anonymous: true,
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
			diagnosis.Note(finding.Warning, finding.SignInUnchecked, addr.Server(name), "could not be asked how to sign in",
				"Check its URL, and your proxy.", strings.Split(err.Error(), "\n")...)
		}
	}
	finding.Sort(diagnosis.Findings)
}

// Handshake starts each applied server, and each command in a client's file that is not mcpm's, and counts its tools.
func Handshake(ctx context.Context, workspace *plan.Workspace, diagnosis *doctor.Diagnosis) {
	applied := diagnosis.Applied
	for _, name := range slices.Sorted(maps.Keys(applied.Servers)) {
		server := applied.Servers[name]
		if !server.Disabled && !server.Direct && (server.Remote == nil || server.Bridged && !workspace.Offline) {
			shake(ctx, workspace, diagnosis, addr.Server(name), func() (launch.Process, error) {
				return launch.PrepareTrial(ctx, workspace.Home, workspace.Root(), applied.Stack+"/"+name, io.Discard)
			})
		}
	}
	started := map[string]bool{}
	for _, entry := range diagnosis.Found {
		key := fmt.Sprint(entry.Entry.Command, entry.Entry.Args, entry.Entry.Env)
		server := applied.Files[entry.File.Resolved].Entries[entry.Name].ServerName(entry.Name)
		ours := inventory.AppliedBy([]state.Record{applied}, entry) != "" && !applied.Servers[server].Direct
		if entry.Entry.Command == "" || ours || started[key] {
			continue
		}
		started[key] = true
		known := len(diagnosis.Findings)
		shake(ctx, workspace, diagnosis, entry.Address(), func() (launch.Process, error) {
			return asClientWould(entry, workspace.Root())
		})
		for i, found := range diagnosis.Findings[known:] {
			diagnosis.Findings[known+i].Message = entry.Mask(found.Message)
			for j, line := range found.Output {
				found.Output[j] = entry.Mask(line)
			}
		}
	}
	finding.Sort(diagnosis.Findings)
}

func asClientWould(entry inventory.Entry, root string) (launch.Process, error) {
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

func shake(
	ctx context.Context, workspace *plan.Workspace, diagnosis *doctor.Diagnosis, address addr.Address,
	prepare func() (launch.Process, error),
) {
	_, done := workspace.Track("starting " + address.String())
	defer done()
	began := time.Now()
	process, err := prepare()
	var listing probe.Listing
	if err == nil {
		defer process.Close()
		listing, err = probe.List(ctx, process.Run, probe.Handshake)
		process.RecordStart(err)
	}
	result := doctor.Handshake{Address: address, Milliseconds: time.Since(began).Milliseconds()}
	if failure, ran := errors.AsType[*probe.Failure](err); ran {
		failure.Redact(process)
		diagnosis.Note(finding.Error, finding.HandshakeFailed, address, "does not list its tools: "+failure.Reason,
			"Its last lines are above, if it wrote any.", failure.Output...)
	} else if err != nil {
		what, advice := remedy.Split(err)
		diagnosis.Note(finding.Error, finding.HandshakeFailed, address, "does not start: "+what, advice+".")
	} else {
		result.Tools = new(len(pins.NewCatalog(listing.Definitions, nil).Names(pins.Tool)))
	}
	diagnosis.Handshakes = append(diagnosis.Handshakes, result)
}
