package launch

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/spec/credential"
	"mcpm/spec/remedy"
)

// Command prepares an arbitrary program to be started. Anything in its arguments or environment that looks like a
// credential is treated as a secret.
func Command(argv, env []string, dir string) (process Process, err error) {
	process = Process{Argv: slices.Clone(argv), Env: env, Dir: dir}
	if strings.ContainsAny(argv[0], `/\`) && !filepath.IsAbs(argv[0]) && dir != "" {
		process.Argv[0] = filepath.Join(dir, argv[0])
	}
	process.Argv[0], err = exec.LookPath(process.Argv[0])
	if err != nil {
		return Process{}, remedy.With(err, "Install that program, or give its whole path")
	}
	process.secrets = findCredentials(argv, env)
	return process, nil
}

// findCredentials returns the parts of a command line and an environment that look like credentials.
func findCredentials(argv, env []string) (found []string) {
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		found = append(found, credential.In(name, value))
	}
	for i := range argv {
		found = append(found, credential.InArgument(argv, i))
	}
	return slices.DeleteFunc(found, func(secret string) bool { return secret == "" })
}
