package variables

import (
	"slices"

	"mcpm/spec/lazy"
)

var loaderVariables = []string{
	"DYLD_INSERT_LIBRARIES", "LD_AUDIT", "LD_PRELOAD", "NODE_PATH", "PYTHONHOME", "PYTHONPATH", "PYTHONSTARTUP",
}

// harmlessNodeOptions matches a NODE_OPTIONS that only configures memory, network and warnings. Other options can
// load code.
var harmlessNodeOptions = lazy.Regexp(`^(\s*--(no-)?` +
	`(max|use|tls|dns|network|enable|disable|trace|openssl-legacy|warnings|deprecation)[\w=.,-]*)*\s*$`)

// LoadsCode reports whether a variable makes a runtime load code from outside the program that it starts.
func LoadsCode(name, value string) bool {
	return slices.Contains(loaderVariables, name) || name == "NODE_OPTIONS" && !harmlessNodeOptions().MatchString(value)
}
