package importer

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/plan/importer/runner"
	"mcpm/plan/inventory/launcher"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/variables"
	"mcpm/spec/credential"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// translateLocal translates an entry that has a command. The server gets a source, such as npm:NAME, if that would
// start the same code. Otherwise it keeps the command.
func (t *translator) translateLocal() {
	t.Cwd = t.workingFolder()
	pkg := t.launch.Package
	if pkg != nil && t.launch.WhyUnpinnable == "" {
		t.launch.WhyUnpinnable = cmp.Or(t.runner().WhyNotPinned(), whySourceInvalid(*pkg))
	}
	if pkg == nil || t.launch.WhyUnpinnable != "" {
		t.translateCommand()
	} else {
		t.translateSource(*pkg)
	}
	t.passVariables(slices.Concat(t.entry.Entry.PassEnv, t.entry.Supplied)...)
	t.passKnownVariables()
	t.passRelatedCredentials()
	t.passModulePaths()
}

// translateSource makes the server a pinned package.
func (t *translator) translateSource(pkg launcher.Package) {
	t.Source, t.Version, t.Bin = pkg.Source, pkg.Version, pkg.Bin
	if t.isImage() {
		// Paths and the working folder belong to the image, not to this machine.
		t.Cwd, t.keepPaths = "", true
		for _, variable := range sorted.Keys(t.launch.Env) {
			if _, passed := pkg.Env[variable]; !passed {
				t.addNote(variable + " is left out, since the container never got it")
			}
		}
	}
	if inner := launcher.FetcherIn(pkg.Args); inner != "" {
		t.addNote("only " + pkg.Source + " is pinned; the code that " + inner + " fetches in its arguments is not")
	}
	t.translateArguments(pkg.Args)
	t.translateEnv(pkg.Env)
	t.passVariables(pkg.PassEnv...)
}

func (d *draft) isImage() bool { return strings.HasPrefix(d.Source, "oci:") }

// translateCommand keeps the entry's own command, which is not pinned.
func (t *translator) translateCommand() {
	launch := t.launch
	if launch.Fetcher != "" {
		why := cmp.Or(launch.WhyUnpinnable,
			"it uses "+launch.Fetcher+" to fetch code in a way that a source cannot express")
		t.addNote("it stays a command, which is not pinned: " + why)
		t.passVariables(t.runner().SettingVariables()...)
	}
	t.inShellCommand = slices.Contains([]string{"sh", "bash", "zsh", "fish", "pwsh", "powershell"}, launch.Program())
	t.translateArguments(launch.Args)
	t.inShellCommand = false
	t.translateEnv(launch.Env)
	t.Command = []stack.Text{t.program()}
	for i, arg := range launch.Args {
		// With "-e NAME", a container engine copies the variable from its own environment.
		followsOption := i > 0 && (launch.Args[i-1] == "-e" || launch.Args[i-1] == "--env")
		if _, set := launch.Env[arg]; followsOption && !set && isVariableName(arg) {
			t.passVariables(arg)
		}
	}
}

// program returns a command that makes mcpm start the same file as the client did. A client searches the entry's
// PATH and working folder, whereas mcpm searches the user's PATH and the stack's folder.
func (t *translator) program() stack.Text {
	name := disk.PortableProgram(t.folder(), t.launch.Command)
	if strings.HasPrefix(name, "~/") {
		return stack.RefHome.Text() + t.textWithoutSecrets("command", name[1:])
	}
	text := t.textWithoutSecrets("command", name)
	switch {
	case len(text.Refs()) > 0, filepath.IsAbs(name):
	case strings.ContainsAny(name, `/\`) && t.Cwd != "" && filepath.VolumeName(name) == "":
		return t.Cwd + "/" + stack.Text(strings.TrimPrefix(string(text), "./"))
	case t.Env["PATH"] != "":
		onEntryPath, found := variables.Program([]string{"PATH=" + t.im.resolve(t.Env["PATH"])}, name)
		if onUserPath, _ := variables.Program(t.im.Environ, name); found && !disk.SameFile(onEntryPath, onUserPath) {
			return t.literal(onEntryPath)
		}
	}
	return text
}

// workingFolder returns the folder in which the client starts the server, or "" if that is the stack's folder.
func (t *translator) workingFolder() stack.Text {
	given := t.launch.Cwd
	if given != "" && t.ignoresCwd {
		t.addNote("it still starts in the project folder, since its client does not read cwd")
		given = ""
	}
	folder := t.textWithoutSecrets("cwd", given)
	if len(folder.Refs()) == 0 && !isAbsolute(given) {
		folder = t.project.Text()
		if relative := filepath.ToSlash(filepath.Clean(given)); relative != "." {
			folder += "/" + stack.Literal(relative)
		}
	}
	if folder == stack.RefRoot.Text() {
		return ""
	}
	return folder
}

// isAbsolute recognises both Unix and Windows paths, because a shared file may come from either system.
func isAbsolute(path string) bool {
	return strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\`) || len(path) > 2 && path[1] == ':'
}

// translateArguments appends the arguments to the draft. It keeps the option in "--key=VALUE" as it is, and
// translates only the value.
func (t *translator) translateArguments(args []string) {
	t.inArguments = true
	for i, arg := range args {
		name, value := credential.Argument(args, i)
		// Some clients expand a leading ~, which mcpm does not.
		if value == arg && t.expands.Has(clients.Tilde) && !t.keepPaths && (arg == "~" || strings.HasPrefix(arg, "~/")) {
			t.Args = append(t.Args, stack.RefHome.Text()+t.text(location{label: "an argument"}, arg[1:]))
			continue
		}
		option := stack.Literal(arg[:strings.LastIndex(arg, value)])
		t.Args = append(t.Args, option+t.text(location{name: name, label: "an argument", needsPrefix: true}, value))
	}
	t.inArguments = false
}

// runner describes how the entry's package runner would start on this machine.
func (t *translator) runner() runner.Runner {
	environ := slices.Clone(t.im.Environ)
	for _, name := range sorted.Keys(t.launch.Env) {
		if value := t.launch.Env[name]; !references().MatchString(value) {
			environ = append(environ, name+"="+value)
		}
	}
	return runner.Runner{
		Launch: t.launch, Dir: t.folder(), Environ: environ,
		Home: t.im.ws.Machine.Home, UserEnviron: t.im.Environ, ShortPath: t.im.shortPath,
	}
}
