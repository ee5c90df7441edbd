package scripts

import (
	"path"
	"slices"
	"strings"
)

// WithNode returns the script with the environment that it needs to run under a given Node. node is the program's
// path, without symlinks. The environment provides Node, the node-gyp that ships with its npm, the system's
// compilers, and Node's own headers so that none are downloaded.
func (s Script) WithNode(node string) Script {
	prefix := path.Dir(path.Dir(node))
	modules := path.Join(prefix, "lib/node_modules/npm/node_modules")
	searchDirs := []string{
		path.Dir(node), path.Join(modules, "@npmcli/run-script/lib/node-gyp-bin"), "/usr/local/bin", "/usr/bin", "/bin",
	}
	s.Env = slices.Concat(s.Env, []string{
		"npm_node_execpath=" + node,
		"npm_config_node_gyp=" + path.Join(modules, "node-gyp/bin/node-gyp.js"),
		"npm_config_nodedir=" + prefix,
	})
	for i, variable := range s.Env {
		if strings.HasPrefix(variable, "PATH=") {
			s.Env[i] += ":" + strings.Join(searchDirs, ":")
		}
	}
	return s
}
