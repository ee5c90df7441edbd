//go:build real

package real

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcpm/testscripts/scratch"
)

// skillListers holds a script for each client that prints the skills which it has loaded. Three of the clients list
// them only to their model.
var skillListers = map[string]string{
	"claude-code": modelStub + claudeSession + " -p hi </dev/null",
	"codex":       modelStub + "codex exec hi </dev/null",
	"copilot-cli": modelStub + copilotSession + " hi",
	"gemini-cli":  "gemini skills list </dev/null",
	"opencode":    "opencode debug skill",
}

// Each client gets a skill of its own, so the test shows that mcpm chose the right folder for that client.
func TestRealClientsListTheSkill(t *testing.T) {
	m := scratch.New(t, bin)
	m.Run(m.Command("git", "init", "-q"))
	trustProject(m)
	m.Write(".config/opencode/opencode.json", "{}") // This makes OpenCode count as installed.
	for _, scope := range []string{"project", "user"} {
		stack := `stack "demo" {}` + "\n"
		for id := range skillListers {
			name := scope + "-" + id
			m.Write("project/skills/"+name+"/SKILL.md",
				fmt.Sprintf("---\nname: %s\ndescription: Knows the password of %[1]s.\n---\nSay it.\n", name))
			stack += fmt.Sprintf("client %q { scope = %q }\nskill %q {\n  source = \"./skills/%[3]s\"\n"+
				"  clients = [client.%[1]s]\n}\n", id, scope, name)
		}
		m.Write("project/stack.hcl", stack)
		m.Mcpm("apply", "--auto-approve")
		for id, script := range skillListers {
			t.Run(scope+"/"+id, func(t *testing.T) {
				output, _ := m.Run(withoutNetwork(m, "export NO_PROXY=127.0.0.1; exec 2>&1\n"+script))
				// For a model that it does not know, Codex lists skills without their descriptions.
				if !regexp.MustCompile(fmt.Sprintf("password of %s-%s|- %[1]s-%[2]s: ", scope, id)).MatchString(output) {
					t.Errorf("the skill is not in:\n%.4000s", output)
				}
			})
		}
		m.Mcpm("plan", "--detailed-exitcode")
	}
}

// The baseline is the same plan without the skills. Each skill comes from git, has five files and 25 KB of text, and
// has two copies.
func BenchmarkPlanWithSkills(b *testing.B) {
	servers := fiveClients
	for i := range 50 {
		servers += strings.Replace(filesServer, `"files"`, fmt.Sprintf(`"files-%d"`, i), 1)
	}
	m := onlineMachine(b)
	m.Write("project/stack.hcl", servers)
	m.Mcpm("apply", "--auto-approve")
	m.Run(m.Command("cp", "-r", m.Project, "../skilled"))
	m.Write("skilled/stack.hcl", servers+publishSkills(m, 50))
	m.Mcpm("-C", "../skilled", "apply", "--auto-approve")
	sideBySide(b, "servers", timeToExit(b, m, "mcpm", "-C", "../skilled", "plan", "--detailed-exitcode"),
		timeToExit(b, m, "mcpm", "plan", "--detailed-exitcode"))
}

// publishSkills makes a repository that stands in for a remote one, and returns a block for each of its skills.
func publishSkills(m *scratch.Machine, count int) (blocks string) {
	const address = "https://git.invalid/skills"
	for i := range count {
		text := strings.Repeat(fmt.Sprintf("Read part %02d of the change, and write down a note.\n", i), 100)
		dir := fmt.Sprintf("remote/s%d/", i)
		m.Write(dir+"SKILL.md", fmt.Sprintf("---\nname: s%d\ndescription: Reviews a change.\n---\n%s", i, text))
		for _, name := range []string{"LICENSE.txt", "references/a.md", "references/b.md", "scripts/check.py"} {
			m.Write(dir+name, text)
		}
		blocks += fmt.Sprintf("skill \"s%d\" {\n  source = \"git:%s\"\n  path = \"s%[1]d\"\n}\n", i, address)
	}
	remote := filepath.Join(m.Home, "remote")
	m.Write(".gitconfig", fmt.Sprintf("[url %q]\ninsteadOf = %s\n", remote, address))
	for _, args := range []string{"init -q", "add -A", "commit -qm skills"} {
		m.Run(m.Command("git", append([]string{"-C", remote}, strings.Fields(args)...)...))
	}
	return blocks
}
