package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpm/plan/change"
	"mcpm/plan/config"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/supply"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/stack"
)

const (
	notes      = `server "notes" { command = ["notes-mcp"] }` + "\n"
	newerNotes = `server "notes" { command = ["notes-mcp", "--v2"] }` + "\n"
	mail       = `server "mail" { command = ["mail-mcp"] }` + "\n"
	token      = `secret "token" { env = "TOKEN" }` + "\n"
	mailToken  = "server \"mail\" {\n command = [\"mail-mcp\"]\n env = { TOKEN = secret.token }\n}\n"
)

func block(kind string, lines ...string) string {
	return fmt.Sprintf("%s \"main\" {\n%s\n}\n", kind, strings.Join(lines, "\n"))
}

// declare returns the desired state of a stack with the given blocks, bound to no machine.
func declare(t *testing.T, blocks string) resource.Desired {
	t.Helper()
	file := diag.File{Name: stack.FileName, Data: []byte("stack \"demo\" {}\nclient \"cursor\" {}\n" + blocks)}
	cfg, err := config.EvaluateDefaults(t.Context(), file, pinning.ModuleResolver{})
	if err != nil {
		t.Fatal(err)
	}
	d := Declare(cfg, resource.Desired{}, supply.New("", true))
	if d.Diagnostics.HasErrors() {
		t.Fatal(d.Diagnostics)
	}
	return d.Desired
}

func parseAddresses(t *testing.T, text string) []addr.Address {
	t.Helper()
	var addresses []addr.Address
	for word := range strings.FieldsSeq(text) {
		address, err := addr.Parse(word)
		if err != nil {
			t.Fatal(err)
		}
		addresses = append(addresses, address)
	}
	return addresses
}

func summarize(set change.Set) []string {
	var lines []string
	for _, c := range set.Changes {
		lines = append(lines,
			strings.TrimSpace(fmt.Sprintf("%s %s %s", c.Action, c.Address, strings.Join(c.Wider, "; "))))
	}
	for _, found := range set.Findings {
		lines = append(lines, fmt.Sprintf("%s %s", found.Rule, found.Address))
	}
	return lines
}

func TestDiff(t *testing.T) {
	onNotes := "servers = [server.notes]"
	for name, test := range map[string]struct {
		applied, desired, targets string
		want                      []string
	}{
		"nothing to do": {applied: notes + token, desired: notes + token},
		"create, update and delete": {
			applied: notes + token, desired: newerNotes + mail,
			want: []string{"delete secret.token", "create server.mail", "update server.notes"},
		},
		"a stored secret has no value": {
			applied: mail, desired: `secret "token" {}` + "\n" + mailToken,
			want: []string{"create secret.token", "update server.mail", "secret-missing secret.token"},
		},
		"a new sandbox is not wider": {
			applied: notes, desired: notes + block("confine", onNotes, `network = ["*"]`),
			want: []string{"create confine.main"},
		},
		"a new grant is wider": {
			applied: notes + block("confine", onNotes),
			desired: notes + block("confine", onNotes, `write = ["/data"]`, `network = ["example.com"]`),
			want:    []string{"update confine.main reaches example.com; writes /data"},
		},
		"a narrower grant is not wider": {
			applied: notes + block("confine", onNotes, `write = ["/data"]`),
			desired: notes + block("confine", onNotes, `read = ["/data/notes"]`),
			want:    []string{"update confine.main"},
		},
		"a server leaves its sandbox and its guard": {
			applied: notes + block("confine", onNotes) + block("guard"), desired: notes,
			want: []string{
				"delete guard.main server.notes is no longer guarded", "delete confine.main server.notes is no longer confined",
			},
		},
		"a removed server makes nothing wider": {
			applied: notes + block("confine", onNotes), want: []string{"delete server.notes", "delete confine.main"},
		},
		"a target leaves the rest alone": {
			applied: notes, desired: newerNotes + mail, targets: "server.mail", want: []string{"create server.mail"},
		},
		"a target selects its secrets": {
			applied: notes, desired: newerNotes + token + mailToken, targets: "server.mail",
			want: []string{"create secret.token", "create server.mail"},
		},
		"an entry selects its server": {
			applied: notes, desired: newerNotes + mail, targets: "client.cursor[mail]", want: []string{"create server.mail"},
		},
		"a sandbox and its servers are selected together": {
			applied: notes, desired: newerNotes + mail + block("confine", "servers = [server.notes, server.mail]"),
			targets: "server.mail", want: []string{"create server.mail", "update server.notes", "create confine.main"},
		},
		"a guard does not select the servers that stay in it": {
			applied: notes + block("guard"), desired: newerNotes + mail + block("guard"), targets: "server.mail",
			want: []string{"create server.mail", "update guard.main"},
		},
		"a target may not break what is not selected": {
			applied: token + mailToken, desired: mail, targets: "secret.token",
			want: []string{"delete secret.token", "target-incomplete server.mail"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			applied, desired := declare(t, test.applied).Record, declare(t, test.desired)
			desired.Rules = nil
			var selected resource.Selection
			if test.targets != "" {
				var err error
				selected, err = selectTargets(parseAddresses(t, test.targets), desired, applied, time.Time{})
				if err != nil {
					t.Fatal(err)
				}
			}
			before := change.JSON(desired) + change.JSON(applied)
			set := newKinds().diff(desired, resource.Observed{Applied: applied}, selected)
			if got := summarize(set); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if change.JSON(desired)+change.JSON(applied) != before {
				t.Error("the diff changed its arguments")
			}
			if again := newKinds().diff(desired, resource.Observed{Applied: set.Record}, selected); len(again.Changes) > 0 {
				t.Errorf("a second diff has the changes %q, want none", summarize(again))
			}
		})
	}
}

func TestDeclareKeepsPathsAsReferences(t *testing.T) {
	const blocks = `server "notes" { command = ["${path.home}/bin/notes", path.root] }` + "\n"
	desired := declare(t, blocks+block("confine", "servers = [server.notes]", `read = ["${path.home}/notes"]`))
	notesFolder := stack.RefHome.Text() + "/notes"
	sandbox := desired.Record.Confines["main"]
	if !slices.Equal(sandbox.Read, []state.Grant{{Path: notesFolder, Target: notesFolder}}) || sandbox.Level != "" {
		t.Errorf("the sandbox is %+v, want an unresolved grant and no level", sandbox)
	}
	command := desired.Record.Servers["notes"].Command
	if !slices.Equal(command, []stack.Text{stack.RefHome.Text() + "/bin/notes", stack.RefRoot.Text()}) {
		t.Errorf("the command is %q, want path.home and path.root as references", command)
	}
}
