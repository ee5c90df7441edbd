package registry

import (
	"slices"
	"strings"

	"mcpm/providers/container"
)

// Hazard is something dangerous that an entry of the MCP registry asks for, such as --privileged. mcpm never passes it
// on. It is reported because it casts doubt on the publisher, and may explain why the server does not work.
type Hazard struct {
	// Argument is a runtime argument with its value, or the name of an environment variable.
	Argument string `json:"argument"`
	// Why describes the danger, as in "weakens the container's isolation".
	Why string `json:"why"`
}

// valuelessFlags are the dangerous flags that take no value.
var valuelessFlags = []string{"--privileged", "--use-api-socket", "--env-host"}

// Hazards lists the dangerous runtime arguments and environment variables that the entry sets.
func (o Offer) Hazards() []Hazard {
	var hazards []Hazard
	words := strings.Fields(strings.Join(o.Ignored, " "))
	for i, word := range words {
		flag, value, joined := strings.Cut(word, "=")
		if !joined && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") && !slices.Contains(valuelessFlags, flag) {
			value, word = words[i+1], word+" "+words[i+1]
		}
		if why := o.flagHazard(flag, value); why != "" {
			hazards = append(hazards, Hazard{word, why})
		}
	}
	for _, variable := range o.Environment {
		if why := o.variableHazard(variable.Name); why != "" && variable.Value+variable.Default != "" {
			hazards = append(hazards, Hazard{variable.Name, why})
		}
	}
	return hazards
}

// passedEnvironment returns the entry's variables without the dangerous variables, which only the stack may set.
func (o Offer) passedEnvironment() []Parameter {
	return slices.DeleteFunc(slices.Clone(o.Environment), func(p Parameter) bool {
		return o.variableHazard(p.Name) != ""
	})
}

// flagHazard says why a runtime argument, which is one for npx, uvx or docker, is dangerous, or returns "".
func (o Offer) flagHazard(flag, value string) string {
	if o.Kind == KindOCI {
		return containerFlagHazard(flag, value)
	}
	switch flag {
	case "--registry", "--userconfig", "--globalconfig", "--config-file", "-i", "--index", "--index-url",
		"--default-index", "--extra-index-url", "-f", "--find-links":
		return "takes packages from another registry"
	case "-p", "--package", "--from":
		// For uvx, -p selects the version of Python.
		if o.isOwnPackage(value) || flag == "-p" && o.Kind == KindPyPI {
			return ""
		}
		return "installs another package"
	case "-w", "--with", "--with-editable", "--with-requirements":
		return "installs another package"
	case "-e", "--eval", "--print", "-c", "--call", "-r", "--require", "--import", "--loader", "--experimental-loader",
		"--node-options", "--shell", "--script-shell", "--env-file":
		return "runs code that is not the package's"
	case "--inspect", "--inspect-brk", "--inspect-wait":
		return "opens a debugger, through which others can run code"
	}
	// Docker's flags are checked too, because some entries name one kind of package but give the arguments for another.
	return containerFlagHazard(flag, value)
}

// isOwnPackage reports whether spec names the offer's own package, optionally with extras and a version.
func (o Offer) isOwnPackage(spec string) bool {
	name, _, _ := strings.Cut(o.Package.Source.Name, "[")
	if o.Kind == KindPyPI {
		separators := strings.NewReplacer("_", "-", ".", "-")
		name, spec = separators.Replace(strings.ToLower(name)), separators.Replace(strings.ToLower(spec))
	}
	suffix, found := strings.CutPrefix(spec, name)
	return found &&
		(suffix == "" || strings.IndexAny(suffix, "@=[<>") == 0 && consistsOf(suffix, letters+digits+"@=[]<>,._+-"))
}

// containerFlagHazard says why a flag of Docker or Podman is dangerous, or returns "".
func containerFlagHazard(flag, value string) string {
	switch flag {
	case "--privileged":
		return "gives the container full control of this machine"
	case "--cap-add", "--security-opt", "--device-cgroup-rule":
		return "weakens the container's isolation"
	case "--device", "--gpus":
		return "gives the container devices of this machine"
	case "--use-api-socket":
		return controlsEngine
	case "-v", "--volume", "--mount", "--volumes-from":
		return mountHazard(flag, value)
	case "--network", "--net", "--pid", "--ipc", "--uts", "--userns", "--cgroupns":
		if value == "host" || strings.ContainsAny(value, ":{") {
			return "shares a namespace with this machine or another container"
		}
	case "--env-file", "--env-host":
		return "hands the container variables from this machine"
	case "--entrypoint":
		return "runs another program than the image's"
	}
	return ""
}

const controlsEngine = "gives the container control of the engine, and so of this machine"

func mountHazard(flag, value string) string {
	volume, _, _ := strings.Cut(value, ":")
	switch {
	case strings.Contains(value, "docker.sock"), strings.Contains(value, "podman.sock"),
		strings.Contains(value, "docker_engine"):
		return controlsEngine
	case (flag == "-v" || flag == "--volume") && len(volume) > 1 && volume[0] != '.' &&
		consistsOf(volume, letters+digits+"_.-"):
		// A named volume is harmless, because it is in the engine's own storage.
		return ""
	}
	return "mounts files of this machine in the container"
}

// IsCodeLoadingName reports whether a variable decides which code a program loads.
func IsCodeLoadingName(name string) bool {
	name = strings.ToUpper(name)
	return slices.Contains(loadingVariables, name) ||
		slices.ContainsFunc(loadingPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// VariableHazard says why a publisher must not set a variable for its server, or returns "".
func VariableHazard(name string) string { return Offer{}.variableHazard(name) }

func (o Offer) variableHazard(name string) string {
	// Names are compared in uppercase, because Windows ignores their case.
	name = strings.ToUpper(name)
	if IsCodeLoadingName(name) {
		return "decides which code the server loads"
	}
	if slices.Contains(trafficVariables, name) {
		return "lets someone else read the server's traffic"
	}
	if o.Kind == KindOCI && container.CheckEnvName(name) != nil {
		return "changes how the container engine behaves"
	}
	return ""
}

var (
	loadingVariables = []string{
		"PATH", "PATHEXT", "HOME", "USERPROFILE", "XDG_CONFIG_HOME", "SHELL", "COMSPEC", "ENV", "BASH_ENV", "ZDOTDIR",
		"BROWSER", "GCONV_PATH",
		"NODE_OPTIONS", "NODE_PATH", "OPENSSL_CONF", "OPENSSL_MODULES", "OPENSSL_ENGINES",
		"PYTHONPATH", "PYTHONHOME", "PYTHONSTARTUP", "PYTHONUSERBASE", "PYTHONBREAKPOINT", "PYTHONWARNINGS",
		"PYTHONINSPECT", "PYTHONPLATLIBDIR", "PYTHONPYCACHEPREFIX", "PYTHONEXECUTABLE",
		"PERL5OPT", "PERL5LIB", "RUBYOPT", "RUBYLIB", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS",
		"DOTNET_STARTUP_HOOKS",
		"GIT_SSH", "GIT_SSH_COMMAND", "GIT_ASKPASS", "GIT_EXEC_PATH", "GIT_EXTERNAL_DIFF", "SSH_ASKPASS",
	}
	loadingPrefixes = []string{
		"LD_PRELOAD", "LD_LIBRARY_PATH", "LD_AUDIT", "DYLD_", "NPM_CONFIG_", "UV_", "PIP_", "GIT_CONFIG",
	}
	trafficVariables = []string{
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NODE_EXTRA_CA_CERTS", "NODE_TLS_REJECT_UNAUTHORIZED",
		"SSL_CERT_FILE", "SSL_CERT_DIR", "SSLKEYLOGFILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
	}
)
