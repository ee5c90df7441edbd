package clients

import (
	"flag"
	"fmt"
	"log"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpm/providers/clients/configfile"
	"mcpm/spec/diag"
)

// TestMain fixes the seed, so that every run tries the same cases unless
// -rapid.seed says otherwise.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	os.Exit(m.Run())
}

func oneOf(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

// repeat joins between one and three pieces, for servers named s0, s1 and s2.
func repeat(t *rapid.T, separator string, piece func(name string) string) string {
	pieces := make([]string, rapid.IntRange(1, 3).Draw(t, "count"))
	for i := range pieces {
		pieces[i] = piece(fmt.Sprint("s", i))
	}
	return strings.Join(pieces, separator)
}

func drawJSON(t *rapid.T) string {
	gap := func() string {
		return oneOf(t, "", "", " ", "\n  ", "\n\t", "\n\n", " /* , } */ ", " // \"c\",\n  ")
	}
	object := func(members string) string { return "{" + members + oneOf(t, "", ",") + gap() + "}" }
	member := func(key, value string) string { return gap() + `"` + key + `":` + oneOf(t, "", " ") + value + gap() }
	servers := repeat(t, ",", func(name string) string {
		return member(name, object(member("command", `"x"`)+","+member("extra", "[1.50]")))
	})
	return gap() + object(member("n", "1e400")+","+member(oneOf(t, "mcpServers", "other"), object(servers))) + gap()
}

func drawTOML(t *rapid.T) string {
	end := func() string { return oneOf(t, "\n", "\n", "\n\n", " # c\n", "\n# [c]\n", "  \n  ") }
	inline := func(name string) string { return name + oneOf(t, " = { command = 'x' }", `={command="x",n=1}`) }
	var servers string
	switch oneOf(t, "headers", "pairs", "dotted", "inline", "none") {
	case "headers":
		servers = repeat(t, "", func(name string) string {
			return "[mcp_servers." + name + "]" + end() + "command = 'x'" + end() +
				oneOf(t, "", "[mcp_servers."+name+".env]\nA = 'b'\n")
		})
	case "pairs":
		servers = "[mcp_servers]" + end() + repeat(t, "", func(name string) string { return inline(name) + end() })
	case "dotted":
		servers = repeat(t, "", func(name string) string { return "mcp_servers." + name + ".command = 'x'" + end() })
	case "inline":
		servers = "mcp_servers = {" + oneOf(t, "", " ", "\n") + repeat(t, ", ", inline) + oneOf(t, "", " ", ",\n") + "}" +
			end()
	}
	return oneOf(t, "", "\n") + "model = '''\n[x]'''" + end() + servers + oneOf(t, "", "[[other]]\n", "[tui]\nok = true")
}

func drawYAML(t *rapid.T, root string, isList bool) string {
	end := func() string { return oneOf(t, "\n", "\n", "\n\n", " # c\n", "\n# c\n", "\n        # deep\n") }
	indent := oneOf(t, "  ", "    ")
	servers := repeat(t, "", func(name string) string {
		opener := name + ":" + end() + indent + "  "
		if isList {
			opener = "- "
		}
		return indent + opener + oneOf(t,
			"{name: "+name+", cmd: 'x, y', command: x}"+end(),
			"name: "+name+end()+indent+"  args: [a, \"b]\"]"+end(),
			"name: "+name+"\n"+indent+"  text: >-\n"+indent+"    a\n\n"+indent+"    # b\n",
		)
	})
	return oneOf(t, "", "---\n", "# top\n") + "mode: é" + end() + oneOf(t, root, "other") + ":" + end() + servers +
		oneOf(t, "", "last: 1", "last:\n")
}

func drawFile(t *rapid.T) (*Format, string) {
	f := formatOf(t, oneOf(t, "cursor", "codex", "goose", "continue"))
	var text string
	switch f.Syntax {
	case configfile.SyntaxJSON:
		text = drawJSON(t)
	case configfile.SyntaxTOML:
		text = drawTOML(t)
	case configfile.SyntaxYAML:
		text = drawYAML(t, f.RootKey(), f.IsList)
	}
	return f, oneOf(t, "", diag.BOM) + strings.ReplaceAll(text, "\n", oneOf(t, "\n", "\r\n"))
}

func drawEntry(t *rapid.T) Entry {
	text := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("ano1 #:-'\"\\\n\t{[,&*!|>~.")))).
		Filter(func(s string) bool {
			_, err := mcpJSON.Normalize(Entry{Command: "c", Args: []string{s}})
			return err == nil
		})
	texts := rapid.MapOfN(text, text, 0, 2)
	if rapid.Bool().Draw(t, "remote") {
		return Entry{URL: "u" + text.Draw(t, "url"), Headers: texts.Draw(t, "headers")}
	}
	return Entry{
		Command: "c" + text.Draw(t, "command"), Args: rapid.SliceOfN(text, 0, 3).Draw(t, "args"),
		Env: texts.Draw(t, "env"),
	}
}

func TestAddingThenRemovingRestoresEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, text := drawFile(t)
		wantText(t, addAndRemove(t, f, text), text)
	})
}

func TestAdoptingThenRestoringRestoresEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, text := drawFile(t)
		for name := range mustParse(t, f, text).Entries() {
			wantText(t, adoptAndRestore(t, f, text, name), text)
		}
	})
}

func TestEditsActLikeAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, text := drawFile(t)
		want := mustParse(t, f, text).Entries()
		for range 3 {
			var edits []Edit
			for _, name := range []string{"s0", "s1", "s2", "a.b c"} {
				switch oneOf(t, "keep", "set", "remove") {
				case "remove":
					edits = append(edits, remove(name))
					delete(want, name)
				case "set":
					e, err := f.Normalize(drawEntry(t))
					if err != nil {
						t.Fatal(err)
					}
					edits = append(edits, set(name, e))
					want[name] = e
				}
			}
			text = mustEdit(t, f, text, EditOptions{DropEmptyRoot: true}, edits...)
			wantEntries(t, f, text, want)
		}
	})
}
