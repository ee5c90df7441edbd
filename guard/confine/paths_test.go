//go:build unix

package confine

import (
	"slices"
	"testing"
)

func TestSecretPathsFollowTheEnvironment(t *testing.T) {
	env := map[string]string{
		"XDG_CONFIG_HOME": "/config", "KUBECONFIG": "/k/a:/k/b/", "SSH_AUTH_SOCK": "/tmp/agent/socket",
		"HISTFILE": "/dev/null", "GNUPGHOME": "relative", "DOCKER_CONFIG": "/home/u", "XDG_RUNTIME_DIR": "/tmp",
		"GH_CONFIG_DIR": "/",
	}
	paths := SecretPaths("linux", "/home/u", func(name string) string { return env[name] })
	for secretPath, want := range map[string]bool{
		"/home/u/.ssh": true, "/home/u/.config/gcloud": true, "/config/gcloud": true, "/k/a": true, "/k/b": true,
		"/tmp/agent/socket": true, "/run/user": true,
		"/dev/null": false, "relative": false, "/home/u": false, "/tmp": false, "/": false,
		"/home/u/Library/Keychains": false,
	} {
		if slices.Contains(paths, secretPath) != want {
			t.Errorf("%s is hidden: want %t", secretPath, want)
		}
	}
}

func TestPathsDependOnTheSystem(t *testing.T) {
	unset := func(string) string { return "" }
	for goos, want := range map[string][]string{
		"linux":  {"/h/.local/share/keyrings", "/h/.config/systemd"},
		"darwin": {"/h/Library/Keychains", "/h/Library/LaunchAgents"},
	} {
		if !slices.Contains(SecretPaths(goos, "/h", unset), want[0]) ||
			!slices.Contains(StartupPaths(goos, "/h"), want[1]) {
			t.Errorf("on %s, want the secret and the start-up paths to include %v", goos, want)
		}
	}
}
