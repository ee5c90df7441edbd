package clients

import (
	"cmp"
	"strings"

	"mcpm/providers/clients/tree"
	"mcpm/spec/stack"
)

// checkToggle returns an obstacle if a setting equals offValue. The setting is a path of keys joined by dots. The
// first file that has the setting decides.
func (s *SettingsReader) checkToggle(files []string, setting, offValue string) Obstacle {
	for _, file := range files {
		node := s.setting(file, "")
		for key := range strings.SplitSeq(setting, ".") {
			node = tree.Value(node, key)
		}
		if node != nil && node.Text == offValue {
			return switchedOff(file, setting)
		} else if node != nil {
			break
		}
	}
	return Obstacle{}
}

// checkClaudeHooks returns the setting that keeps Claude Code from running mcpm's hook, or the zero value. The two
// functions below do the same for Codex and Gemini CLI.
func checkClaudeHooks(s *SettingsReader, e PlacedEntry) Obstacle {
	files := s.claudeSettingsFiles(e.Client)
	adminFiles := files[:1]
	return cmp.Or(s.checkToggle(adminFiles, "allowManagedHooksOnly", "true"),
		s.checkToggle(files, "disableAllHooks", "true"))
}

func checkCodexHooks(s *SettingsReader, e PlacedEntry) Obstacle {
	requirements := []string{s.systemFile(codexAdminDirs, "requirements.toml")}
	configs := []string{s.locate(e.Client, stack.ScopeProject), s.locate(e.Client, stack.ScopeUser)}
	return cmp.Or(
		s.checkToggle(requirements, "allow_managed_hooks_only", "true"), s.checkToggle(configs, "features.hooks", "false"))
}

func checkGeminiHooks(s *SettingsReader, e PlacedEntry) Obstacle {
	files := s.geminiSettingsFiles(e.Client)
	// Gemini CLI identifies an unnamed hook by its command line.
	commandLine := strings.Join(append([]string{e.Entry.Command}, e.Entry.Args...), " ")
	for _, file := range files {
		if hasName(tree.Value(s.setting(file, "hooksConfig"), "disabled"), commandLine) {
			return switchedOff(file, "hooksConfig.disabled")
		}
	}
	return s.checkToggle(files, "hooksConfig.enabled", "false")
}
