package launcher

import (
	"cmp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"

	"mcpm/providers/container"
	"mcpm/providers/oci"
	"mcpm/spec/sorted"
)

// engines are the container engines, whose "run" commands take the same options.
var engines = []string{"docker", "podman", "nerdctl"}

// readContainer parses the arguments after "docker run". An option that a server block cannot express makes the
// entry unpinnable, because the server may need that option.
func (l *Launch) readContainer(args []string) {
	image := Package{Env: map[string]string{}}
	for len(args) > 0 && isOption(args[0]) {
		var flag, value string
		flag, value, args = cutOption(args, "-e", "--env", "-v", "--volume", "--mount", "--name", "--pull", "--network",
			"--net")
		switch {
		case flag == "-e", flag == "--env":
			image.addVariable(value, l.Env)
		case slices.Contains([]string{"-i", "-t", "-it", "-ti", "--interactive", "--rm", "--init", "--name"}, flag),
			flag == "--pull" && value != "never":
			// These options do not change what the server can do.
		case flag == "-v", flag == "--volume", flag == "--mount", strings.HasPrefix(flag, "--net") && value == "none":
			// The image is still identified after these options, unless a mount gives the server a socket.
			l.WhyUnpinnable = cmp.Or(l.WhyUnpinnable, "a source has no setting for its "+flag)
			if strings.Contains(value, ".sock") {
				return
			}
		default:
			l.WhyUnpinnable = "a source has no setting for its " + optionName(flag)
			return
		}
	}
	if len(args) > 0 {
		image.Args = args[1:]
		l.setImage(args[0], image)
	}
}

// addVariable records the value of an -e option. A bare name takes its value from the engine's own environment.
func (p *Package) addVariable(assignment string, engineEnv map[string]string) {
	variable, value, given := strings.Cut(assignment, "=")
	if !given {
		value, given = engineEnv[variable]
	}
	if given {
		p.Env[variable] = value
	} else {
		p.PassEnv = append(p.PassEnv, variable)
	}
}

func (l *Launch) setImage(imageArg string, image Package) {
	reference, version := oci.CutVersion(imageArg)
	repository, err := name.NewRepository(reference)
	if err != nil || strings.HasPrefix(reference, "localhost/") {
		l.WhyUnpinnable = "its image does not come from a registry"
		return
	}
	if version != "latest" {
		image.Version = version
	}
	image.Source = "oci:" + repository.Name()
	l.Package = &image
	if host, _, _ := strings.Cut(reference, "/"); host == reference || !strings.ContainsAny(host, ".:") {
		l.WhyUnpinnable = "its image names no registry, so it may have been built on this machine; " +
			"if it is a published one, put its registry before its name"
	}
	for _, variable := range slices.Concat(sorted.Keys(l.Env), sorted.Keys(image.Env), image.PassEnv) {
		if container.CheckEnvName(variable) != nil {
			l.WhyUnpinnable = variable + " would configure the container engine itself"
		}
	}
}
