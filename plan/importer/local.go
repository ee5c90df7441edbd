package importer

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/plan/inventory/launcher"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/variables"
	"mcpm/spec/credential"
	"mcpm/spec/stack"
)

// translateLocal translates an entry that has a command. The server gets a source if that would start the same
// code, and otherwise keeps the command.
func (t *translator) local() {
	t.Cwd = t.workingFolder()
	pkg := t.launch.Package
	if pkg != nil && t.launch.Unpinnable == "" {
		t.launch.Unpinnable = cmp.Or(t.runner().whyNotPinned(), problemWithSource(*pkg))
	}
	if pkg == nil || t.launch.Unpinnable != "" {
		t.command()
	} else {
		t.source(*pkg)
	}
	t.passVariables(slices.Concat(t.entry.Entry.PassEnv, t.entry.Supplied)...)
	t.passRelatedCredentials()
	t.passLoaders()
}

func (t *translator) source(pkg launcher.Package) {
	t.Source, t.Version, t.Bin = pkg.Source, pkg.Version, pkg.Bin
	if t.isImage() {
		// Paths and the working folder belong to the image, not to this machine.
		t.Cwd, t.verbatim = "", true
		for _, variable := range slices.Sorted(maps.Keys(t.launch.Env)) {
			if _, passed := pkg.Env[variable]; !passed {
				t.remark(variable + " is left out, since the container never got it")
			}
		}
	}
	if inner := launcher.FetcherIn(pkg.Args); inner != "" {
		t.remark("only " + pkg.Source + " is pinned; what its arguments have " + inner + " fetch is not")
	}
	t.arguments(pkg.Args)
	t.environment(pkg.Env)
	t.passVariables(pkg.PassEnv...)
}

func (d *draft) isImage() bool { return strings.HasPrefix(d.Source, "oci:") }

func (t *translator) command() {
	launch := t.launch
	if launch.Fetcher != "" {
		why := cmp.Or(launch.Unpinnable, "it has "+launch.Fetcher+" fetch code, and a source cannot say how")
		t.remark("it stays a command, which is not pinned: " + why)
		t.passVariables(t.runner().settingVariables()...)
	}
	t.shell = slices.Contains([]string{"sh", "bash", "zsh", "fish", "pwsh", "powershell"}, launch.Program())
	t.arguments(launch.Args)
	t.shell = false
	t.environment(launch.Env)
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
	name := t.launch.Command
	if strings.HasPrefix(name, "~/") {
		return stack.RefHome.Text() + t.plain("command", name[1:])
	}
	text := t.plain("command", name)
	switch {
	case len(text.Refs()) > 0, filepath.IsAbs(name):
	case strings.ContainsAny(name, `/\`) && t.Cwd != "" && filepath.VolumeName(name) == "":
		return t.Cwd + "/" + stack.Text(strings.TrimPrefix(string(text), "./"))
	case t.Env["PATH"] != "":
		own, found := variables.Program([]string{"PATH=" + t.resolve(t.Env["PATH"])}, name)
		if usual, _ := variables.Program(t.im.Environ, name); found && !disk.SameFile(own, usual) {
			return t.literal(own)
		}
	}
	return text
}

// workingFolder returns the folder in which the client starts the server, or "" if that is the stack's folder.
func (t *translator) workingFolder() stack.Text {
	given := t.launch.Cwd
	if given != "" && t.ignoresCwd {
		t.remark("it starts in the project, as it did, since its client does not read cwd")
		given = ""
	}
	folder := t.plain("cwd", given)
	if len(folder.Refs()) == 0 && !isAbsolute(given) {
		folder = t.project.Text()
		if below := filepath.ToSlash(filepath.Clean(given)); below != "." {
			folder += "/" + stack.Literal(below)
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

func (t *translator) arguments(args []string) {
	t.inArguments = true
	for i, arg := range args {
		name, value := credential.Argument(args, i)
		if value == arg && t.expands.Has(clients.Tilde) && !t.verbatim && (arg == "~" || strings.HasPrefix(arg, "~/")) {
			t.Args = append(t.Args, stack.RefHome.Text()+t.text(place{shown: "an argument"}, arg[1:]))
			continue
		}
		option := stack.Literal(arg[:strings.LastIndex(arg, value)])
		t.Args = append(t.Args, option+t.text(place{name: name, shown: "an argument", generic: true}, value))
	}
	t.inArguments = false
}
