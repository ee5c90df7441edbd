package container

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"mcpm/providers/variables"
	"mcpm/spec/remedy"
)

// These are the engines that mcpm can use.
const (
	Docker = "docker"
	Podman = "podman"
)

// RunArgs returns the engine's arguments for starting a server whose image has been pulled. options are more flags
// for the engine, such as those from [GrantArgs].
//
// The container gets no terminal, which would corrupt the protocol. Variables are passed by name so that no secret
// is on a command line, and the caller must put their values in the engine's environment.
func RunArgs(image string, options, envNames, args []string) []string {
	return slices.Concat([]string{"run", "-i", "--rm", "--init", "--pull=never"}, options, envFlags(envNames),
		[]string{image}, args)
}

// DirectCommand returns the command that starts an image without mcpm. The command goes into committed files, so it
// always names Docker and allows Docker to pull.
func DirectCommand(image string, envNames []string) []string {
	return slices.Concat([]string{Docker, "run", "-i", "--rm", "--init"}, envFlags(envNames), []string{image})
}

func envFlags(names []string) []string {
	var flags []string
	for _, name := range slices.Sorted(slices.Values(names)) {
		flags = append(flags, "-e", name)
	}
	return flags
}

// EngineEnv returns the variables that tell an engine where its daemon, settings and storage are. It omits an
// address that contains a password.
func EngineEnv(env []string) map[string]string {
	values := map[string]string{}
	for _, name := range engineLocationVariables {
		if value := variables.First(env, name); value != "" && !hasPassword(value) {
			values[name] = value
		}
	}
	return values
}

func hasPassword(value string) bool {
	address, err := url.Parse(value)
	if err != nil {
		return strings.Contains(value, "@")
	}
	_, has := address.User.Password()
	return has
}

// CheckEnvName returns an error if an image's server may not have a variable of this name. The variable also
// reaches the engine's client, which runs unconfined. The function does no I/O.
func CheckEnvName(name string) error {
	if name == "" || strings.Trim(name, nameCharacters) != "" {
		// Other characters are refused, because Podman treats a final * as a pattern that passes on many variables.
		return remedy.With(fmt.Errorf("%q is not the name of an environment variable", name), "Use letters, digits and _")
	}
	// The comparison ignores case, because Windows does, and proxy variables are read in either case on every system.
	upper := strings.ToUpper(name)
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(upper, prefix) }
	if slices.Contains(engineLocationVariables, upper) || slices.Contains(engineControlVariables, upper) ||
		slices.ContainsFunc(engineControlPrefixes, hasPrefix) {
		return remedy.With(fmt.Errorf("%s would act on docker or podman itself, not only on the container", name),
			"Remove it from the server's env; the image or the engine's own settings can set it")
	}
	return nil
}

var (
	// engineLocationVariables tell an engine where its daemon, settings and storage are.
	engineLocationVariables = []string{
		"DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS", "DOCKER_TLS_VERIFY",
		"DOCKER_API_VERSION", "DOCKER_DEFAULT_PLATFORM",
		"CONTAINER_HOST", "CONTAINER_CONNECTION", "CONTAINER_SSHKEY", "PODMAN_CONNECTIONS_CONF",
		"CONTAINERS_CONF", "CONTAINERS_CONF_OVERRIDE", "CONTAINERS_STORAGE_CONF", "CONTAINERS_REGISTRIES_CONF",
		"STORAGE_DRIVER", "STORAGE_OPTS",
		"XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
	}
	// engineControlVariables and engineControlPrefixes cover the other variables that change what an engine's client
	// does.
	engineControlVariables = []string{
		"PATH", "PATHEXT", "HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "SYSTEMROOT", "COMSPEC",
		"TMPDIR", "TEMP", "TMP",
		"SHELL", "ENV", "BASH_ENV", "SHELLOPTS", "BASHOPTS", "PS4", "GCONV_PATH", "GLIBC_TUNABLES", "LOCPATH",
		"HOSTALIASES", "GODEBUG", "GOTRACEBACK",
		"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "OPENSSL_CONF",
		"REGISTRY_AUTH_FILE", "REGISTRIES_CONFIG_PATH", "CONTAINER_PROXY", "CONTAINER_PASSPHRASE",
		"SSH_AUTH_SOCK", "NOTIFY_SOCKET", "LISTEN_FDS", "LISTEN_PID", "LISTEN_FDNAMES",
	}
	engineControlPrefixes = []string{
		"DOCKER_", "PODMAN_", "_PODMAN_", "CONTAINERS_", "_CONTAINERS_", "_LIBCONTAINER_", "_OCI_", "BUILDAH_",
		"NETAVARK_", "CNI_",
		"XDG_", "DBUS_", "SSH_ASKPASS", "DYLD_",
		// The prefix LD_ is not listed as a whole, because some services use it for their own variables.
		"LD_PRELOAD", "LD_LIBRARY_PATH", "LD_AUDIT", "LD_DEBUG", "LD_PROFILE", "LD_ORIGIN_PATH", "LD_TRACE_",
	}
)

const nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
