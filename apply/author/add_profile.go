package author

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/plan/profile"
	"mcpm/providers/container"
	"mcpm/providers/disk"
	"mcpm/spec/addr"
	"mcpm/spec/edit"
	"mcpm/spec/host"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// completeFromProfile adds the settings and the sandbox that the server's profile and the user's flags call for. A
// "catch-all" is a confine block that covers every server which no other block names.
func (a *adder) completeFromProfile() error {
	given := profile.Grants{
		Read: a.grantPaths(a.Read), Write: a.grantPaths(a.Write), Sockets: a.grantPaths(a.Sockets), Network: a.Network,
	}
	_, hasCatchAll := a.target.CatchAll()
	switch {
	case a.NoConfine && !given.Empty():
		return remedy.With(errors.New("--no-confine leaves no sandbox to grant anything in"),
			"Leave out either that flag, or --network, --read, --write and --socket")
	case a.NoConfine && a.target.RequiresConfine() && !hasCatchAll && a.Server.URL == "":
		return remedy.With(errors.New("the policy requires a sandbox for every local server"), "Leave out --no-confine")
	}
	known, found := profile.Lookup(a.packageSource())
	if !found {
		a.confineWithoutProfile(given)
		return nil
	}
	completer := profile.Completer{
		Profile: known, Site: profile.SiteOf(a.ws), LaunchOf: a.launchOf, NameSecret: a.nameSecret,
	}
	advice := completer.Complete(&a.Server)
	a.result.Notes = append(a.result.Notes, advice.Missing...)
	if a.offer == nil { // A registry entry lists its own optional settings.
		a.result.Optional = advice.Optional
	}
	mustConfine := hasCatchAll || a.target.RequiresConfine() || !given.Empty()
	switch support := a.ws.SandboxSupport(); {
	case a.NoConfine && hasCatchAll:
		a.folders = completer.CompleteForSandbox(&a.Server)
		a.confineWithoutProfile(given)
	case a.NoConfine:
	case support.Level == confine.None && !mustConfine:
		a.note("It gets no sandbox, because this machine has none: %s.", support.Why)
	default:
		if err := a.confineWithProfile(completer, given, mustConfine); err != nil {
			return err
		}
	}
	completer.CompleteForDisplay(&a.Server)
	return nil
}

// confineWithoutProfile gives a server only the grants from the user's flags.
func (a *adder) confineWithoutProfile(given profile.Grants) {
	catchAll, hasCatchAll := a.target.CatchAll()
	switch {
	case !given.Empty():
		a.addConfineBlock(given.With(profile.Grants{}))
	// A remote server has no process to confine.
	case a.Server.URL != "" || a.offer != nil && a.offer.Remote != nil:
	case hasCatchAll:
		a.note("It runs in the sandbox of %s, which may not grant what it needs.", addr.Confine(catchAll.Name))
	case a.target.RequiresConfine():
		a.note("The policy requires a sandbox, and mcpm does not know what this server needs. Write a confine block, or "+
			"%s with --network, --read or --write.", a.adviceToAddAgain())
	}
}

// confineWithProfile gives a server the sandbox that its profile calls for, unless the server could not work there. If
// mustConfine is true, that is an error, and otherwise the server gets no sandbox.
func (a *adder) confineWithProfile(completer profile.Completer, given profile.Grants, mustConfine bool) error {
	confined := a.Server
	confined.Args, confined.Env = slices.Clone(confined.Args), maps.Clone(confined.Env)
	folders := completer.CompleteForSandbox(&confined)
	needs := completer.Needs(a.launchOf(confined), completer.Site)
	reasons, flags := obstacles(slices.Concat(needs.Doubts, a.containerDoubts(needs.Grants)), given)
	switch why := strings.Join(reasons, ", and "); {
	case why == "":
	case mustConfine:
		return a.cannotConfineError(why, flags)
	case flags == "":
		a.note("It gets no sandbox, because %s.", why)
		return nil
	default:
		a.note("It gets no sandbox, because %s. To confine it, %s with %s.", why, a.adviceToAddAgain(), flags)
		return nil
	}
	a.Server, a.folders = confined, folders
	a.addConfineBlock(needs.With(given))
	a.broker(completer.Brokered(a.launchOf(confined), completer.Site))
	for _, doubt := range needs.Doubts {
		if doubt.Kind == profile.Limited {
			a.note("%s%s.", strings.ToUpper(doubt.Text[:1]), doubt.Text[1:])
		}
	}
	return nil
}

// broker limits each of the server's new secrets to its hosts, so that the server gets only a placeholder. A secret
// that the stack already has is left as it is, because other servers may use it.
func (a *adder) broker(brokered map[string]stack.Brokering) {
	a.Server.Brokered = brokered
	for _, name := range sorted.Keys(brokered) {
		if !a.target.Outline.Has("secret", name) {
			a.note("It gets a placeholder for %s, whose value goes only to %s. That needs a sandbox, so a plan on Windows "+
				"asks for a choice.", addr.Secret(name), brokered[name].HostList())
		}
	}
}

// containerDoubts returns a reason not to confine the server, if it is an image whose network grants Docker or Podman
// could not enforce. Such an image gets no sandbox by default, because a teammate's machine may have to run it under
// one of them.
func (a *adder) containerDoubts(grants profile.Grants) []profile.Doubt {
	var patterns []host.Pattern
	for _, name := range grants.Network {
		patterns = append(patterns, host.Pattern{Name: name})
	}
	if !strings.HasPrefix(a.packageSource(), "oci:") || container.CheckNetwork(patterns) == nil {
		return nil
	}
	return []profile.Doubt{{Kind: profile.UnknownHost, Text: "Docker and Podman, which run an image on macOS, " +
		"cannot limit it to its hosts (" + strings.Join(grants.Network, ", ") + ")"}}
}

// obstacles returns the reasons why a server could not work in its sandbox even with the user's grants, and the flags
// that would remove those reasons. flags is empty if no flag would help.
func obstacles(doubts []profile.Doubt, given profile.Grants) (reasons []string, flags string) {
	var wanted []string
	unconfinable := false
	for _, doubt := range doubts {
		switch {
		case doubt.Kind == profile.UnknownHost && len(given.Network)+len(given.Sockets) == 0:
			wanted = append(wanted, "--network HOST:PORT")
		case doubt.Kind == profile.UnknownPath && len(given.Read)+len(given.Write)+len(given.Sockets) == 0:
			wanted = append(wanted, "--read PATH or --write PATH")
		case doubt.Kind == profile.Unconfinable:
			unconfinable = true
		default:
			continue
		}
		reasons = append(reasons, doubt.Text)
	}
	if unconfinable {
		return reasons, ""
	}
	return reasons, strings.Join(sorted.Union(wanted), ", and ")
}

func (a *adder) cannotConfineError(why, flags string) error {
	advice := "Run the command again with " + flags
	if flags == "" {
		advice = "Change that setting"
	}
	if catchAll, found := a.target.CatchAll(); found {
		advice += fmt.Sprintf(", or use --no-confine to leave the server to %s", addr.Confine(catchAll.Name))
	} else if flags == "" && !a.target.RequiresConfine() {
		advice += ", or add the server without grants"
	}
	return remedy.With(fmt.Errorf("%s would not work in its sandbox, because %s", addr.Server(a.Server.Name), why),
		"%s", advice)
}

func (a *adder) adviceToAddAgain() string {
	return fmt.Sprintf(`run "mcpm remove %s" and add it again`, a.Server.Name)
}

// addConfineBlock gives the server a confine block, unless the block that covers all other servers has these grants.
func (a *adder) addConfineBlock(grants profile.Grants) {
	block, needed := a.target.ConfineBlock(a.Server.Name, grants)
	catchAll, hasCatchAll := a.target.CatchAll()
	if a.target.RequiresConfine() || hasCatchAll && !catchAll.Optional {
		a.note("The stack requires its sandbox, so it does not start on Windows. A plan there lists the choices.")
	}
	if !needed {
		a.note("It runs in the sandbox of %s, which already has its grants.", addr.Confine(catchAll.Name))
		return
	}
	a.confine = []edit.Block{block}
	if hasCatchAll {
		a.note("It gets a sandbox of its own, because %s lacks some of its grants.", addr.Confine(catchAll.Name))
	}
}

// grantPaths converts the paths in flags. A path in the project or the home folder gets a reference, so that the grant
// also fits a teammate's machine.
func (a *adder) grantPaths(paths []string) []stack.Text {
	texts := make([]stack.Text, len(paths))
	for i, path := range paths {
		if rest, inHome := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/"); inHome {
			path = filepath.Join(a.ws.Machine.Home, rest)
		}
		texts[i] = edit.ParseText(filepath.ToSlash(path))
		for _, folder := range []struct {
			ref  stack.Ref
			path string
		}{{stack.RefRoot, a.ws.Root()}, {stack.RefHome, a.ws.Machine.Home}} {
			if relative, inside := disk.Within(folder.path, path); inside && filepath.IsAbs(path) {
				texts[i] = folder.ref.Text() + stack.Literal(strings.TrimSuffix("/"+filepath.ToSlash(relative), "/."))
				break
			}
		}
	}
	return texts
}

// packageSource returns the source of the package that runs, which for a registry entry is not the block's source.
func (a *adder) packageSource() string {
	if a.offer != nil && a.offer.Remote == nil {
		return a.offer.Package.Source.String()
	}
	return a.Server.Source
}

// launchOf returns the version, arguments and variables with which a server would start, including those that its
// registry entry adds.
func (a *adder) launchOf(server edit.Server) profile.Launch {
	args, env := server.Texts()
	if a.offer == nil {
		return profile.Launch{Version: server.Version, Args: args, Env: env, Cwd: server.Cwd}
	}
	bound, _ := bind(*a.offer, server) // completeFromRegistry has checked the inputs.
	return profile.Launch{
		Version: a.offer.Package.Version, Args: slices.Concat(bound.Args, args), Env: bound.Env, Cwd: server.Cwd,
	}
}

// nameSecret returns a name that no other server's secret has, because that secret may be for another account.
func (a *adder) nameSecret(preferred string) string {
	if a.offer != nil {
		return unusedName(preferred, a.Server.Name, a.existingSecrets)
	}
	var used []string
	for _, server := range a.target.Servers {
		used = append(used, server.Secrets()...)
	}
	return unusedName(preferred, a.Server.Name, used)
}

// followProject makes an npm or PyPI server of the personal stack start in whichever project the client has open.
func (a *adder) followProject() {
	if kind, _, _ := strings.Cut(a.packageSource(), ":"); a.ws.Personal && (kind == "npm" || kind == "pypi") {
		a.Server.Cwd = stack.RefProject.Text()
	}
}
