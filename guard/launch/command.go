package launch

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/spec/credential"
	"mcpm/spec/remedy"
)

// Command makes any program ready to start. Its secrets are whatever in its arguments and environment looks like one.
func Command(argv, env []string, dir string) (process Process, err error) {
	process = Process{Argv: slices.Clone(argv), Env: env, Dir: dir}
	if strings.ContainsAny(argv[0], `/\`) && !filepath.IsAbs(argv[0]) && dir != "" {
		process.Argv[0] = filepath.Join(dir, argv[0])
	}
	process.Argv[0], err = exec.LookPath(process.Argv[0])
	if err != nil {
		return Process{}, remedy.With(err, "Install that program, or give its whole path")
	}
	for _, variable := range env {
		key, value, _ := strings.Cut(variable, "=")
		process.secrets = append(process.secrets, credential.In(key, value))
	}
	for i := range argv {
		process.secrets = append(process.secrets, credential.InArgument(argv, i))
	}
	process.secrets = slices.DeleteFunc(process.secrets, func(secret string) bool { return secret == "" })
	return process, nil
}
