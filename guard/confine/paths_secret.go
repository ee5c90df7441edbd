package confine

import (
	"path/filepath"
	"slices"
	"strings"
)

// secretsInHome lists the secret paths that all systems share, relative to the home folder.
var secretsInHome = []string{
	// Keys and password stores.
	".ssh", ".gnupg", ".pki", ".age", ".config/age", ".config/sops", ".minisign", ".sigstore", ".password-store",
	".local/share/gopass", ".1password", ".op", ".config/op", ".vault-token",
	// Clouds and clusters.
	".aws", ".azure", ".boto", ".s3cfg", ".oci", ".kube", ".minikube", ".talos", ".fly", ".wrangler", ".databrickscfg",
	".terraform.d", ".terraformrc", ".pulumi/credentials.json", ".cloudflared", ".config/gcloud", ".config/doctl",
	".config/hcloud", ".config/helm", ".config/rclone", ".config/.wrangler", ".config/configstore",
	// Registries and forges.
	".netrc", ".authinfo", ".git-credentials", ".config/git/credentials", ".config/gh", ".config/hub", ".config/glab-cli",
	".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".config/pnpm", ".pypirc", ".pip", ".config/pip",
	".config/pypoetry", ".config/uv/uv.toml", ".local/share/uv/credentials", ".cargo/credentials",
	".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml", ".gradle/gradle.properties", ".composer/auth.json",
	".config/composer/auth.json", ".nuget/NuGet", ".config/github-copilot", ".cache/huggingface/token",
	".cache/huggingface/stored_tokens", ".kaggle",
	// Container engines' logins and sockets.
	".docker", ".config/containers", ".colima", ".lima", ".orbstack", ".rd",
	// Database passwords, and files of environment variables.
	".pgpass", ".pg_service.conf", ".my.cnf", ".mylogin.cnf", ".env", ".envrc",
	// Command histories.
	".history", ".sh_history", ".bash_history", ".bash_sessions", ".zsh_history", ".zhistory", ".zsh_sessions",
	".local/share/fish", ".local/share/atuin", ".python_history", ".node_repl_history", ".irb_history", ".psql_history",
	".mysql_history", ".sqlite_history", ".rediscli_history", ".lesshst", ".viminfo",
	// Mail.
	".thunderbird", ".mutt", ".muttrc", ".msmtprc", ".mbsyncrc", "Mail", "Maildir",
}

// secretsInLinuxHome and secretsInMacHome add each system's keychains, browsers, mail and chat programs.
var (
	secretsInLinuxHome = []string{
		".local/share/keyrings", ".local/share/kwalletd", ".local/share/python_keyring", ".gnome2/keyrings",
		".config/1Password", ".config/Bitwarden", ".config/Bitwarden CLI", ".config/keepassxc", ".Xauthority",
		".ICEauthority", ".mozilla", ".config/mozilla", ".cache/mozilla", ".librewolf", ".config/google-chrome",
		".config/google-chrome-beta", ".cache/google-chrome", ".config/chromium", ".cache/chromium",
		".config/BraveSoftware", ".config/microsoft-edge", ".config/vivaldi", ".config/opera", ".var/app", "snap",
		".local/share/evolution", ".config/evolution", ".config/Signal", ".config/Slack", ".config/discord",
		".config/Code/User/globalStorage", ".config/Cursor/User/globalStorage",
	}
	secretsInMacHome = []string{
		"Library/Keychains", "Library/Accounts", "Library/Cookies", "Library/HTTPStorages", "Library/Safari",
		"Library/Containers", "Library/Group Containers", "Library/Mail", "Library/Messages", "Library/Thunderbird",
		"Library/Application Support/1Password", "Library/Application Support/Bitwarden",
		"Library/Application Support/Bitwarden CLI", "Library/Application Support/Google/Chrome",
		"Library/Application Support/Chromium", "Library/Application Support/Firefox",
		"Library/Application Support/BraveSoftware", "Library/Application Support/Microsoft Edge",
		"Library/Application Support/Arc", "Library/Application Support/Vivaldi",
		"Library/Application Support/com.operasoftware.Opera", "Library/Application Support/Signal",
		"Library/Application Support/Slack", "Library/Application Support/discord",
		"Library/Application Support/Code/User/globalStorage", "Library/Application Support/Cursor/User/globalStorage",
		"Library/Application Support/sops", "Library/Application Support/pypoetry",
	}
)

// secretsOnLinux and secretsOnMac list the secret paths outside the home folder.
var (
	secretsOnLinux = []string{
		"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/krb5.keytab", "/etc/ssh", "/etc/ssl/private",
		"/etc/pki/tls/private", "/etc/letsencrypt", "/etc/wireguard", "/etc/NetworkManager/system-connections",
		"/etc/kubernetes", "/etc/rancher", "/var/mail", "/var/lib/docker", "/run/user", "/run/secrets", "/run/credentials",
		"/run/dbus", "/run/docker", "/run/docker.sock", "/run/containerd", "/run/podman",
	}
	secretsOnMac = []string{
		"/Library/Keychains", "/private/etc/krb5.keytab", "/private/etc/master.passwd", "/private/etc/ssh",
		"/private/var/db/dslocal", "/private/var/mail", "/private/var/run/docker.sock",
	}
)

// secretVariables are the environment variables that hold the path of a secret, or a list of such paths.
var secretVariables = []string{
	"SSH_AUTH_SOCK", "XDG_RUNTIME_DIR", "XAUTHORITY", "GNUPGHOME", "PASSWORD_STORE_DIR", "SOPS_AGE_KEY_FILE", "HISTFILE",
	"AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AZURE_CONFIG_DIR",
	"CLOUDSDK_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS", "KUBECONFIG", "DOCKER_CONFIG", "REGISTRY_AUTH_FILE",
	"GH_CONFIG_DIR", "NETRC", "NPM_CONFIG_USERCONFIG", "npm_config_userconfig", "PGPASSFILE",
}

// relocatableFolders maps folders in the home folder to the variables that can relocate them.
var relocatableFolders = map[string]string{
	".config/": "XDG_CONFIG_HOME", ".local/share/": "XDG_DATA_HOME", ".cache/": "XDG_CACHE_HOME", ".cargo/": "CARGO_HOME",
}

// SecretPaths returns the sorted paths where a machine and its user keep secrets. Every tier hides them. They need
// not exist, and symlinks in them are not resolved.
func SecretPaths(goos, home string, getenv func(string) string) []string {
	names, system := secretsInLinuxHome, secretsOnLinux
	if goos == "darwin" {
		names, system = secretsInMacHome, secretsOnMac
	}
	paths := append(slices.Clone(system), DotFiles(home))
	for _, name := range slices.Concat(secretsInHome, names) {
		paths = append(paths, filepath.Join(home, name))
		for folder, variable := range relocatableFolders {
			if rest, ok := strings.CutPrefix(name, folder); ok && filepath.IsAbs(getenv(variable)) {
				paths = append(paths, filepath.Join(getenv(variable), rest))
			}
		}
	}
	for _, variable := range secretVariables {
		for _, secretPath := range filepath.SplitList(getenv(variable)) {
			if CanHide(secretPath, home) {
				paths = append(paths, filepath.Clean(secretPath))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// CanHide reports whether a path can be hidden without breaking programs. For example, HISTFILE is often /dev/null,
// which must stay visible.
func CanHide(secretPath, home string) bool {
	return filepath.IsAbs(secretPath) && !anyAtOrBelow([]string{home, "/dev/null", "/tmp"}, []string{secretPath})
}
