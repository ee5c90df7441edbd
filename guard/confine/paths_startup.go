package confine

import (
	"path/filepath"
	"slices"
)

// These are the [StartupPaths] of all systems, of Linux and of macOS, relative to the home folder.
var (
	startupInHome = []string{
		// Shells.
		".profile", ".bashrc", ".bashrc.d", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".inputrc",
		".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout", ".oh-my-zsh", ".config/zsh", ".config/fish",
		".config/nushell", ".cshrc", ".tcshrc", ".kshrc", ".login", ".envrc", ".config/direnv",
		// Tools whose settings name commands.
		".gitconfig", ".config/git", ".ssh", ".npmrc", ".cargo/config.toml", ".cargo/env", ".config/mise", ".vimrc", ".vim",
		".config/nvim", ".emacs", ".emacs.d", ".tmux.conf", ".config/tmux", ".vscode/extensions", ".cursor/extensions",
		".ripgreprc",
		// Folders on PATH, and the runtimes behind them.
		"bin", ".local/bin", ".local/lib", ".cargo/bin", "go/bin", ".bun/bin", ".deno/bin", ".nvm", ".volta", ".pyenv",
		".asdf", ".local/share/mise",
	}
	startupInLinuxHome = []string{
		".config/autostart", ".config/systemd", ".local/share/systemd", ".config/environment.d", ".pam_environment",
		".local/share/applications", ".local/share/dbus-1", ".local/share/bash-completion", ".xinitrc", ".xprofile",
		".xsession", ".xsessionrc",
	}
	startupInMacHome = []string{
		"Applications", "Library/LaunchAgents", "Library/Application Scripts", "Library/Preferences", "Library/Python",
		"Library/Services",
	}
)

// StartupPaths lists the paths in a home folder whose contents are later run outside the sandbox. They must stay
// read-only even if the home folder is writable. They need not exist.
func StartupPaths(goos, home string) []string {
	names := startupInLinuxHome
	if goos == "darwin" {
		names = startupInMacHome
	}
	paths := slices.Concat(startupInHome, names)
	for i, name := range paths {
		paths[i] = filepath.Join(home, name)
	}
	return paths
}
