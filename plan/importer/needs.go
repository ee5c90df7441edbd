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
	// dataFile is the option or the variable that names the one file that it writes.
	dataFile string
	// settings are the other options and variables that it reads.
	settings []string
}{
	"npm:@modelcontextprotocol/server-memory":              {dataFile: "MEMORY_FILE_PATH"},
	"npm:@modelcontextprotocol/server-sequential-thinking": {settings: []string{"DISABLE_THOUGHT_LOGGING"}},
	"pypi:mcp-server-time":                                 {settings: []string{"--local-timezone", "TZ"}},
}

// filesServer gets no sandbox. Its client's roots give it the whole project, where
// it edits the settings and hooks of editors and agents too, which every sandbox protects.
const filesServer = "npm:@modelcontextprotocol/server-filesystem"

// writableFolders returns all that a server needs beyond its own code, and
// false unless that is known and a sandbox can grant it whole.
func (im *importer) writableFolders(s definition) (folders []stack.Text, known bool) {
	needs, known := knownServers[s.Source]
	if !known || s.Cwd != "" || s.Bin != "" || len(s.PassEnv) > 0 {
		return nil, false
	}
	for _, given := range givenValues(s) {
		switch {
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
		folders[i], known = im.grantFor(folder)
		if !known {
			return nil, false
		}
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

// grantFor returns the grant for a folder that exists, and that is neither above the home nor in a dot-folder,
// which a sandbox may protect.
func (im *importer) grantFor(folder stack.Text) (stack.Text, bool) {
	written := string(folder)
	switch {
	case written == "" || len(stack.SecretsIn([]stack.Text{folder})) > 0 ||
		slices.Contains(folder.Refs(), stack.RefProject):
		return "", false
	case strings.Contains(filepath.ToSlash(written), "/."):
		return "", false
	}
	here, err := disk.Resolve(im.resolve(folder))
	info, statErr := os.Stat(here)
	_, holdsHome := disk.Within(here, im.ws.Machine.Home)
	return folder, err == nil && statErr == nil && info.IsDir() && !holdsHome
}
