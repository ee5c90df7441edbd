package credential

import (
	"math/rand/v2"
	"strings"
	"testing"
)

const (
	hexadecimal = "0123456789abcdef"
	base62      = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

func TestKeysOfAnyVendor(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	for _, shape := range []struct {
		prefix, alphabet string
		length, misses   int
	}{
		{"napi_", hexadecimal, 32, 0}, {"figd_", hexadecimal, 32, 0}, {"pplx-", hexadecimal, 32, 0},
		{"ctx7sk-", hexadecimal, 32, 0}, {"fc-", hexadecimal, 32, 0}, {"acme_live_", base62, 32, 5},
		{"figd_", base62 + "-_", 40, 10}, {"", base62, 40, 30},
	} {
		missed := 0
		for range 1000 {
			key := []byte(shape.prefix)
			for range shape.length {
				key = append(key, shape.alphabet[source.IntN(len(shape.alphabet))])
			}
			if Inline("", string(key)) == "" {
				missed++
			}
		}
		if missed > shape.misses {
			t.Errorf("missed %d of 1000 keys of the shape %+v", missed, shape)
		}
	}
}

func findInCommandLine(detect func(name, value string) string, line string) string {
	args := strings.Split(line, "|")
	var found []string
	for i := range args {
		if secret := detect(Argument(args, i)); secret != "" {
			found = append(found, secret)
		}
	}
	return strings.Join(found, "|")
}

func TestPasswordsFoundByPosition(t *testing.T) {
	for line, want := range map[string]string{
		"JIRA_PAT=x7k":                                "x7k",
		"NEO4J_AUTH=neo4j/pw":                         "pw",
		"ORACLE_CONN=scott/pw@db:1521/x":              "pw",
		"ORACLE_CONNECT_STRING=scott/pw@orcl":         "pw",
		"scott/pw@//db:1521/x":                        "pw",
		"app:pw@db:5432/app":                          "pw",
		"MyApplicationDatabaseConnection2":            "",
		"AUTH=Bearer plain-words":                     "plain-words",
		"DB_PW=short":                                 "short",
		"-u|root|-p|pw":                               "pw",
		"-p|123456|--user=root":                       "123456",
		"-uroot|-ppw":                                 "pw",
		"-c|mysql-mcp -u root -p pw":                  "pw",
		"ctx7sk-0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f": "ctx7sk-0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f",
	} {
		if got := findInCommandLine(Inline, line); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestSettingsAreNotCredentials(t *testing.T) {
	const commit = "3f786850e387550fdab836ed7e6dc881de23001b"
	for _, line := range []string{
		"--commit|" + commit, "--rev=" + commit, "IMAGE=acme/x@sha256:" + commit,
		"TENANT_ID=0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f",
		"-u|root|-p|3306", "-u|1000|-p|8080:80", "-p|myproject", "-u|server.py|-p|myproject", "NEO4J_AUTH=none",
		"CONNECTION=db.example.com:5432", "CREDENTIALS=config/service.json", "--auth|oauth", "owner/repo@v1.2.3",
		"LOG_LEVEL=debug", "--viewport-size|1920x1080", "AWS_REGION=eu-west-1", "gpt-4o-mini-2024-07-18", "--read-only",
		"@modelcontextprotocol/server-filesystem@2026.8.31", "awslabs.s3tables-mcp-server@latest", "jane.doe42@example.com",
		"-user|root|-port|db|-path|data", "DEFAULT_MINIMUM_TOKENS=10000", "TZ=America/New_York", "build/index2024.js",
		"--project-ref=abcd1234efgh5678ijkl", "SLACK_TEAM_ID=T01ABCDE234",
		"https://mcp.example.com/v1/mcp?project_ref=abcd1234efgh5678",
		`C:\Users\dev1\project2024\server.js`, "PYTHONIOENCODING=utf-8", "SORT_KEY=created_at",
		"API_KEY=YOUR_API_KEY_HERE", "--token|<paste-your-token>",
		"https://example.com/owner/some-really-long-repository-name-2024",
		"repos,issues,pull_requests",
	} {
		if got := findInCommandLine(Possible, line); got != "" {
			t.Errorf("%s: %q is taken for a credential", line, got)
		}
	}
}

func TestOnlyPossibleFindsDoubtfulValues(t *testing.T) {
	for line, want := range map[string]string{
		"3f786850e387550fdab836ed7e6dc881de23001b": "3f786850e387550fdab836ed7e6dc881de23001b",
		"EXA=0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f": "0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f",
		"admin|Summer!time":                        "Summer!time",
		"API_KEY=abc123":                           "abc123",
		"ROUTER_UNLOCK=hunter22":                   "hunter22",
		"LICENSE_KEY=ABCD-EFGH-IJKL":               "ABCD-EFGH-IJKL",
		`--config|{"unlock": "hunter22"}`:          "hunter22",
		"https://example.com/mcp?t=hunter22":       "hunter22",
	} {
		inline, possible := findInCommandLine(Inline, line), findInCommandLine(Possible, line)
		if inline != "" || possible != want {
			t.Errorf("%s: got %q and %q, want nothing and %q", line, inline, possible, want)
		}
	}
}
