package importer

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/disk"
	"mcpm/spec/credential"
	"mcpm/spec/stack"
)

// knownServers says what each server needs of which all needs are known. None
// of them uses the network, which a sandbox cannot give whole on every system.
var knownServers = map[string]struct {
	// folders says that its arguments are folders to edit. A client's roots replace them, so it needs the project too.
	folders bool
	// dataFile is the option or the variable that names the one file that it writes.
	dataFile string
	// settings are the other options and variables that it reads.
	settings []string
}{
	"npm:@modelcontextprotocol/server-filesystem":          {folders: true},
	"npm:@modelcontextprotocol/server-memory":              {dataFile: "MEMORY_FILE_PATH"},
	"npm:@modelcontextprotocol/server-sequential-thinking": {settings: []string{"DISABLE_THOUGHT_LOGGING"}},
	"pypi:mcp-server-time":                                 {settings: []string{"--local-timezone", "TZ"}},
}

// writableFolders returns all that a server needs beyond its own code, and
// false unless that is known and a sandbox can grant it whole.
func (im *importer) writableFolders(s definition) (folders []stack.Text, known bool) {
	needs, known := knownServers[s.Source]
	if !known || s.Cwd != "" || s.Bin != "" || len(s.PassEnv) > 0 {
		return nil, false
	}
	if needs.folders {
		folders = append(folders, stack.RefRoot.Text())
	}
	for _, given := range givenValues(s) {
		switch {
		case needs.folders && given.name == "":
			folders = append(folders, given.value)
		case given.name == needs.dataFile && given.name != "":
			// A relative one lies beside its code. Any other has a temporary file written beside it.
			if filepath.IsAbs(im.resolve(given.value)) {
				folders = append(folders, given.value[:max(strings.LastIndexAny(string(given.value), `/\`), 0)])
			}
		case !slices.Contains(needs.settings, given.name):
			return nil, false
		}
	}
	for i, folder := range folders {
		if folders[i], known = im.grantFor(folder); !known {
			return nil, false
		}
	}
	inProject := func(folder stack.Text) bool {
		return strings.HasPrefix(string(folder), string(stack.RefRoot.Text())+"/")
	}
	if slices.Contains(folders, stack.RefRoot.Text()) {
		folders = slices.DeleteFunc(folders, inProject)
	}
	return union(folders, nil), true
}

// givenValue is an argument or a variable, and the name that it has, if any.
type givenValue struct {
	name  string
	value stack.Text
}

func givenValues(s definition) []givenValue {
	var values []givenValue
	args := make([]string, len(s.Args))
	for i, arg := range s.Args {
		args[i] = string(arg)
	}
	for i := range args {
		if name, value := credential.Argument(args, i); !strings.HasPrefix(value, "-") {
			values = append(values, givenValue{name, stack.Text(value)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		values = append(values, givenValue{name, s.Env[name]})
	}
	return values
}

// grantFor returns the grant for a folder that exists and does not hold the home folder, whose dot-files no grant opens.
func (im *importer) grantFor(folder stack.Text) (stack.Text, bool) {
	written := string(folder)
	switch {
	case written == "" || len(stack.SecretsIn([]stack.Text{folder})) > 0 || slices.Contains(folder.Refs(), stack.RefProject):
		return "", false
	case written == "~" || strings.HasPrefix(written, "~/"):
		// The server would look for it in the home that the sandbox gives it.
		return "", false
	case !filepath.IsAbs(im.resolve(folder)):
		folder = stack.Text(strings.TrimSuffix(string(stack.RefRoot.Text())+"/"+filepath.ToSlash(filepath.Clean(written)), "/."))
	}
	here, err := disk.Resolve(im.resolve(folder))
	info, statErr := os.Stat(here)
	_, holdsHome := disk.Within(here, im.workspace.Machine.Home)
	return folder, err == nil && statErr == nil && info.IsDir() && !holdsHome && !strings.Contains(written, "..")
}
