package launcher

import (
	"strings"
	"testing"

	"mcpm/providers/clients"
)

func parseLine(line string) Launch {
	words := strings.Split(line, "|")
	return Parse(clients.Entry{Command: words[0], Args: words[1:]})
}

func TestParseFindsThePackageAndItsArguments(t *testing.T) {
	for line, want := range map[string]string{
		"npx|-y|tool|--|run|-y":                  "npm:tool -- run -y",
		"npx|-y|--|tool|-y":                      "npm:tool -y",
		"npx|--loglevel|error|-p|pkg@1|tool|a":   "npm:pkg a",
		"npm|exec|tool|a|--|--flag":              "npm:tool a --flag",
		"npm|exec|--|tool|--|a":                  "npm:tool -- a",
		"uvx|tool|--|a":                          "pypi:tool -- a",
		"cmd|C:/|npx|tool":                       "npm:tool",
		"cmd.exe|/d|/s|/c|npx -y tool a":         "npm:tool a",
		"docker|run|-i|example.com/a/b:1|--rm|x": "oci:example.com/a/b --rm x",
	} {
		launch := parseLine(line)
		if launch.Package == nil || launch.WhyUnpinnable != "" {
			t.Errorf("Parse(%s) = %+v, want a pinnable package", line, launch)
		} else if got := strings.Join(append([]string{launch.Package.Source}, launch.Package.Args...), " "); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestParseSaysWhyAnEntryIsUnpinnable(t *testing.T) {
	for line, want := range map[string]string{
		"npm|exec|tool|--registry=https://example.com": "npm takes --registry",
		"npx|--yes=false|tool":                         "npx's --yes",
		"npx|-p|pkg|node|x.js":                         "only starts a script",
		"uvx|-p3.12|tool":                              "uvx's -p",
		"env|PYTHONPATH=/a|uvx|tool":                   "PYTHONPATH",
		"env|UV_PYTHON=3.12|uvx|tool":                  "UV_PYTHON",
		"docker|run|acme-mcp:latest":                   "names no registry",
		"docker|run|mcp/fetch":                         "names no registry",
		"docker|run|--pull=never|example.com/a":        "--pull",
		"docker|run|-v|/a:/b|example.com/a":            "-v",
		"env|DOCKER_HOST=x|docker|run|example.com/a":   "DOCKER_HOST",
	} {
		if got := parseLine(line).WhyUnpinnable; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestFetcherIn(t *testing.T) {
	for line, want := range map[string]string{
		"-e|.env|--|npx|-y|inner":                "npx",
		"--stdio|uvx inner":                      "uvx",
		"bash|-lc|cd a&&/usr/bin/pnpm dlx inner": "pnpm dlx",
		"op|run|--|docker|run|-i|image":          "docker run",
		"uv|run|--with|a|b.py":                   "uv run",
		"uv|run|b.py":                            "",
		"docker|run|example.com/a@sha256:00":     "",
		"--allow|npx,git|--quiet":                "",
	} {
		if got := FetcherIn(strings.Split(line, "|")); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}
