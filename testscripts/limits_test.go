//go:build unix

package testscripts

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcpm/providers/state"
	"mcpm/spec/lock"
	"mcpm/testscripts/scratch"
)

const (
	mebibyte = 1 << 20
	// huge is the size of a sparse file that would not fit in the memory limit.
	huge = 8 << 30
	// resourceLimits is a shell prefix that limits a command to 1 GiB of memory and 10 seconds of CPU time.
	resourceLimits = "ulimit -d 1048576; ulimit -t 10; "

	limitsStack = `stack "demo" {}
client "cursor" {}
client "codex" {}
client "continue" {}
secret "token" {}
server "a" { command = ["cat"] }
`
)

// An input writes a test case's files into the project.
type input func(t *testing.T, m *scratch.Machine)

// repeated writes a file that consists of head, count copies of unit, and tail.
func repeated(name, head, unit string, count int, tail string) input {
	return func(_ *testing.T, m *scratch.Machine) {
		m.Write(filepath.Join("project", name), head+strings.Repeat(unit, count)+tail)
	}
}

func written(name, text string) input { return repeated(name, text, "", 0, "") }

func nested(name, head string) input { return repeated(name, head, "[", 20_000, "") }

func sparse(name string, size int64) input {
	return func(t *testing.T, m *scratch.Machine) {
		written(name, "")(t, m)
		if err := os.Truncate(filepath.Join(m.Project, name), size); err != nil {
			t.Fatal(err)
		}
	}
}

func together(inputs ...input) input {
	return func(t *testing.T, m *scratch.Machine) {
		for _, put := range inputs {
			put(t, m)
		}
	}
}

func shell(script string) input {
	return func(t *testing.T, m *scratch.Machine) {
		if output, status := m.Run(m.Command("sh", "-ec", script)); status != 0 {
			t.Fatal(output)
		}
	}
}

func stackWithSource(source string) input {
	return written("stack.hcl", fmt.Sprintf("stack \"demo\" {}\nserver \"a\" { source = %q }\n", source))
}

// lockedTree writes a lock that pins the server "a" to the current content of one of its tree files.
func lockedTree(source, name string) input {
	return together(stackWithSource(source), func(_ *testing.T, m *scratch.Machine) {
		files := lock.Files{name: []byte(m.Read("project/stack.lock.d/a/" + name))}
		pin := lock.Pin{
			Source: source, Version: "1.0.0", Digest: "sha256:0", Bins: map[string]string{"a": "a/main"},
			Files: files.Digests(),
		}
		m.Write("project/stack.lock.hcl", string(lock.Lock{Pins: map[string]lock.Pin{"a": pin}}.Bytes()))
	})
}

// lockedTools writes a lock that names the given file as the captured tools of the server "a".
func lockedTools(tools input) input {
	return together(tools, func(_ *testing.T, m *scratch.Machine) {
		m.Mcpm("plan", "--out", "saved")
		inputs := regexp.MustCompile(`"inputs":"(.+?)"`).FindStringSubmatch(m.Read("project/saved"))[1]
		capture := lock.Capture{
			State: lock.Listed, Inputs: inputs, Digest: lock.FileDigest([]byte(m.Read("project/stack.lock.d/a/tools.json"))),
		}
		m.Write("project/stack.lock.hcl", string(lock.Lock{Captures: map[string]lock.Capture{"a": capture}}.Bytes()))
	})
}

func manyLockedFiles(t *testing.T, m *scratch.Machine) {
	pin := lock.Pin{Source: "npm:a", Version: "1.0.0", Digest: "sha256:0", Files: map[string]string{}}
	for i := range 100 {
		pin.Files[fmt.Sprint("f", i)] = "sha256:0"
		sparse(fmt.Sprint("stack.lock.d/a/f", i), 16*mebibyte)(t, m)
	}
	m.Write("project/stack.lock.hcl", string(lock.Lock{Pins: map[string]lock.Pin{"a": pin}}.Bytes()))
}

// aliases writes YAML in which each line expands to nine copies of the line before it, in a list or by merging.
func aliases(name, first, wrap string) input {
	text := "a0: &a0 " + first + "\n"
	for i := range 20 {
		text += fmt.Sprintf("a%d: &a%[1]d "+wrap+"\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8)+fmt.Sprint("*a", i))
	}
	return written(name, text)
}

func manyServers(_ *testing.T, m *scratch.Machine) {
	var text strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&text, `"s%d": {"command": "x"},`, i)
	}
	m.Write("project/.cursor/mcp.json", `{"mcpServers": {`+text.String()+"}}")
}

func TestInputPastALimitIsRefused(t *testing.T) {
	t.Parallel()
	const (
		anyFile, settings, hcl  = "larger than 64 MiB", "larger than 4 MiB", "The limit is 1 MiB"
		deepHCL, deep, deepYAML = "can be 64 deep", "more than 256 levels", "more than 32 levels"
		values, expanded        = "more than 1000000 values", "aliases expand to more than"

		jsonFile, tomlFile, yamlFile = ".cursor/mcp.json", ".codex/config.toml", ".continue/mcpServers/mcpm.yaml"
		npmTree, tools               = "stack.lock.d/a/package-lock.json", "stack.lock.d/a/tools.json"
		home                         = "../.local/share/mcpm/"
		withPolicy, withList         = "MCPM_POLICY_FILE=in mcpm plan", "mcpm inventory --inventory in"
	)
	withModule := written("stack.hcl", limitsStack+`module "m" { source = "./m" }`)
	ten := "[0,1,2,3,4,5,6,7,8,9]"
	for _, c := range []struct {
		name    string
		input   input
		command string
		want    string
	}{
		{"stack/huge", sparse("stack.hcl", huge), "mcpm validate", anyFile},
		{"stack/large", sparse("stack.hcl", mebibyte+1), "mcpm fmt", hcl},
		{"stack/deep", nested("stack.hcl", "a = "), "mcpm validate", deepHCL},
		{
			"stack/loops",
			written("stack.hcl",
				limitsStack+`server "b" { command = `+strings.Repeat("[for x in "+ten+" : ", 20)+"x"+strings.Repeat("]", 20)+
					" }"),
			"mcpm validate", "200000 steps",
		},
		{"local/large", sparse("stack.local.hcl", mebibyte+1), "mcpm validate", hcl},
		{"local/deep", nested("stack.local.hcl", "a = "), "mcpm validate", deepHCL},
		{"module/large", together(withModule, sparse("m/module.hcl", mebibyte+1)), "mcpm validate", hcl},
		{"module/deep", together(withModule, nested("m/module.hcl", "a = ")), "mcpm validate", deepHCL},
		{"policy/large", sparse("in", mebibyte+1), withPolicy, hcl},
		{"policy/deep", nested("in", "a = "), withPolicy, deepHCL},

		{"lock/large", sparse("stack.lock.hcl", 16*mebibyte+1), "mcpm plan", "larger than 16 MiB"},
		{"lock/deep", nested("stack.lock.hcl", `format_version = 1 server "a" { files = `), "mcpm plan", "Expected {"},
		{"lock/files", manyLockedFiles, "mcpm plan", "256 MiB together"},
		{"lock/commit", together(sparse("big", mebibyte), shell(`git init -q; blob=$(git hash-object -w big); i=0
			while [ $((i += 1)) -le 2000 ]; do printf '100644 %s\tstack.lock.d/a/%s\n' $blob $i; done |
			git update-index --index-info
			git add stack.hcl; git commit -qm many`)), "mcpm plan --base HEAD", "256 MiB together"},
		{
			"npm tree/large", together(sparse(npmTree, 32*mebibyte+1), lockedTree("npm:a", "package-lock.json")),
			"mcpm plan --frozen", "larger than 32 MiB",
		},
		{
			"npm tree/wide", together(repeated(npmTree, "[", "0,", 1e6, "0]"), lockedTree("npm:a", "package-lock.json")),
			"mcpm plan --frozen", values,
		},
		{
			"npm tree/deep", together(nested(npmTree, ""), lockedTree("npm:a", "package-lock.json")), "mcpm plan --frozen",
			"exceeded max depth",
		},
		{
			"pypi tree/large",
			together(sparse("stack.lock.d/a/requirements.txt", 32*mebibyte+1), lockedTree("pypi:a", "requirements.txt")),
			"mcpm plan --frozen", "larger than 32 MiB",
		},
		{"tools/large", lockedTools(sparse(tools, 16*mebibyte+1)), "mcpm plan", "larger than 16 MiB"},
		{"tools/deep", lockedTools(nested(tools, "")), "mcpm plan", "more than 1000 levels"},

		{"json/huge", sparse(jsonFile, huge), "mcpm plan", anyFile},
		{"json/deep", nested(jsonFile, `{"a": `), "mcpm plan", deep},
		{"json/wide", repeated(jsonFile, `{"mcpServers": {"b": [`, "0,", 1e7, "0]}}"), "mcpm plan", values},
		{"json/servers", manyServers, "mcpm import --dry-run", "more than 10000 servers"},
		{"toml/large", sparse(tomlFile, 4*mebibyte+1), "mcpm plan", settings},
		{"toml/deep", nested(tomlFile, "a = "), "mcpm plan", deep},
		{"toml/wide", repeated(tomlFile, "a = [", `"",`, 200_001, "]"), "mcpm plan", "more than 200000 values"},
		{"yaml/large", repeated(yamlFile, "", "\n", mebibyte+1, ""), "mcpm plan", "larger than 1 MiB"},
		{"yaml/deep", nested(yamlFile, ""), "mcpm plan", deepYAML},
		{"yaml/aliases", aliases(yamlFile, "x", "[%s]"), "mcpm plan", expanded},

		{"approved/large", sparse("in", mebibyte+1), withList, "larger than 1 MiB"},
		{"approved/deep", nested("in", ""), withList, deepYAML},
		{"approved/aliases", aliases("in", "x", "[%s]"), withList, expanded},
		{"approved/merges", aliases("in", "{name: x}", "{<<: [%s]}"), withList, expanded},
		{"getmcpm/large", sparse("mcpm.yaml", mebibyte+1), "mcpm import --dry-run", "larger than 1 MiB"},
		{"getmcpm/deep", nested("mcpm.yaml", ""), "mcpm import --dry-run", deepYAML},
		{
			"getmcpm/aliases", together(written("mcpm.yaml", `version: "1"`), aliases("mcpm-lock.yaml", "x", "[%s]")),
			"mcpm import --dry-run", expanded,
		},
		{"imports/huge", sparse("in", huge), "mcpm report --imports in", anyFile},
		{"imports/long", repeated("in", "", "a b\n", 500_001, ""), "mcpm report --imports in", "more than 500000 lines"},

		{"saved plan/huge", sparse("in", huge), "mcpm show in", anyFile},
		{
			"saved plan/wide", repeated("in", `{"format_version": 2, "report": {"changes": [`, "{},", 5e6, "{}]}}"),
			"mcpm show in", values,
		},
		{"saved plan/deep", nested("in", `{"format_version": 2, "a": `), "mcpm apply in", "not a valid saved plan"},
		{"record/huge", func(t *testing.T, m *scratch.Machine) {
			record, _ := filepath.Rel(m.Project,
				state.Checkout{Home: state.DefaultHome(m.Home), Root: m.Project}.RecordPath())
			sparse(record, huge)(t, m)
		}, "mcpm show", anyFile},
		{"events/huge", sparse(home+"events/events.jsonl", huge), "mcpm guard events", anyFile},

		{"uv/huge", together(stackWithSource("pypi:a"), sparse("in", huge)), "UV_CONFIG_FILE=in mcpm plan", settings},
		{
			"uv/large", together(stackWithSource("pypi:a"), sparse("in", mebibyte)), "UV_CONFIG_FILE=in mcpm plan",
			"larger than 256 KiB",
		},
		{
			"uv/deep", together(stackWithSource("pypi:a"), nested("in", "a = ")), "UV_CONFIG_FILE=in mcpm plan",
			"settings cannot be read",
		},
		{
			"docker/huge", together(stackWithSource("oci:127.0.0.1:1/a"), sparse("../.docker/config.json", huge)),
			"mcpm plan",
			settings,
		},
		{
			"docker/deep", together(stackWithSource("oci:127.0.0.1:1/a"), nested("../.docker/config.json", "")), "mcpm plan",
			"cannot be read through",
		},
		{"certificates/endless", stackWithSource("pypi:a"), "SSL_CERT_FILE=/dev/zero mcpm plan", settings},

		{"frame/large", sparse("in", 64*mebibyte+1), "mcpm guard inspect <in", "longer than 64 MiB"},
		{"frame/deep", nested("in", `{"a": `), "mcpm guard inspect in", "more than 1000 levels"},
		{"hook/endless", together(), "mcpm hook cursor </dev/zero", "longer than 8 MiB"},
		{"hook/deep", nested("in", `{"a": `), "mcpm hook cursor <in", "not the JSON object"},
		{"secret/large", repeated("in", "", "a", mebibyte, ""), "mcpm secret set token <in", "longer than 64 KiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			m := scratch.New(t, bin)
			m.Write("project/stack.hcl", limitsStack)
			c.input(t, m)
			output, status := m.Run(m.Command("sh", "-c", resourceLimits+c.command))
			// Import reports a file that it skips and still succeeds.
			if !strings.Contains(output, c.want) || strings.Contains(output, "goroutine ") ||
				status == 0 && !strings.Contains(c.command, "import --dry-run") {
				t.Errorf("exit status %d, want %q in:\n%.1000s", status, c.want, output)
			}
		})
	}
}
