package profile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpm/guard/confine"
	"mcpm/spec/stack"
)

const (
	filesystem = "npm:@modelcontextprotocol/server-filesystem"
	memory     = "npm:@modelcontextprotocol/server-memory"
	postgres   = "npm:@modelcontextprotocol/server-postgres"
	gitlab     = "npm:@modelcontextprotocol/server-gitlab"
	mysql      = "npm:@benborla29/mcp-server-mysql"
	mongodb    = "npm:mongodb-mcp-server"
	devtools   = "npm:chrome-devtools-mcp"
	sentry     = "npm:@sentry/mcp-server"
	brave      = "npm:@brave/brave-search-mcp-server"
)

func testSite(t *testing.T) Site {
	t.Helper()
	top := t.TempDir()
	for _, folder := range []string{"project/docs", "project/.claude", "home/.notes", "home/.config", "home/chrome"} {
		if err := os.MkdirAll(filepath.Join(top, folder), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return Site{
		OS: "linux", Root: filepath.Join(top, "project"), Home: filepath.Join(top, "home"),
		Getenv: func(string) string { return "" },
	}
}

// launchOf reads a command line, in which a word such as NAME=value is a variable.
func launchOf(line string) Launch {
	launch := Launch{Env: map[string]stack.Text{}}
	for word := range strings.FieldsSeq(line) {
		if name, value, found := strings.Cut(word, "="); found && name == strings.ToUpper(name) {
			launch.Env[name] = stack.Text(value)
		} else {
			launch.Args = append(launch.Args, stack.Text(word))
		}
	}
	return launch
}

// settingNeeds returns the needs that follow from a launch's settings alone: the grants as words, and the kinds of
// the doubts.
func settingNeeds(t *testing.T, source string, launch Launch, site Site) (grants string, doubts []DoubtKind) {
	t.Helper()
	p, found := Lookup(source)
	if !found {
		t.Fatalf("%s has no profile", source)
	}
	p.Limit, p.Network, p.Read, p.Write = "", nil, nil, nil
	needs := p.Needs(launch, site)
	words := needs.Network
	lists := map[string][]stack.Text{"read:": needs.Read, "write:": needs.Write, "socket:": needs.Sockets}
	for prefix, paths := range lists {
		for _, path := range paths {
			words = append(words, prefix+path.String())
		}
	}
	for _, doubt := range needs.Doubts {
		doubts = append(doubts, doubt.Kind)
		if strings.Contains(doubt.Text, "hunter2") {
			t.Errorf("the doubt %q quotes a value", doubt.Text)
		}
	}
	slices.Sort(words)
	return strings.Join(words, " "), doubts
}

func TestGrantsFollowTheSettings(t *testing.T) {
	site := testSite(t)
	limited, unrecognised := []DoubtKind{Limited}, []DoubtKind{Unrecognised}
	noHost, noPath, never := []DoubtKind{UnknownHost}, []DoubtKind{UnknownPath}, []DoubtKind{Unconfinable}
	for _, c := range []struct {
		source, line, grants string
		doubts               []DoubtKind
	}{
		{filesystem, "", "write:${path.root}", nil},
		{filesystem, "./docs/ ~/.notes ~", "write:${path.home} write:${path.home}/.notes write:${path.root}/docs", nil},
		{filesystem, "${var.folder}", "write:${var.folder}", nil},
		{filesystem, "${path.project}/docs", "write:${path.project}/docs", limited},
		{filesystem, "absent", "write:${path.root}/absent", limited},
		{filesystem, "${secret.folder}", "", noPath},
		{filesystem, "src/*", "", noPath},

		{memory, "", "", nil},
		{memory, "MEMORY_FILE_PATH=memory.json", "", nil},
		{memory, "MEMORY_FILE_PATH=${path.home}/.notes/m.json", "write:${path.home}/.notes", nil},
		{memory, "MEMORY_FILE_PATH=${path.home}/m.json", "", noPath},
		{memory, "MEMORY_FILE_PATH=${path.home}/.config/m.json", "", noPath},
		{memory, "MEMORY_FILE_PATH=${var.file}", "", noPath},
		{memory, "MEMORY_FILE_PATH=${path.root}/.claude/m.json", "write:${path.root}/.claude", never},
		{memory, "TZ=UTC UNSET=", "", nil},
		{memory, "MODE=hunter2", "", unrecognised},
		{memory, "-phunter2", "", unrecognised},
		{memory, "--sync https://hunter2.example", "", noHost},
		{memory, "BACKUP_URL=${secret.url}", "", noHost},
		{memory, "BACKUP=/hunter2", "", noPath},

		{postgres, "", "", noHost},
		{postgres, "postgres://localhost/app", "localhost:5432", nil},
		{postgres, "postgresql://me:${secret.password}@127.0.0.1:6543/app?sslmode=disable", "127.0.0.1:6543", nil},
		{postgres, "postgres://[::1]/app PGPORT=7000", "[::1]:7000", nil},
		{postgres, "postgres://me@DB.example.com/app", "db.example.com:5432", limited},
		{postgres, "postgres://db.internal/app", "db.internal:5432", noHost},
		{postgres, "postgres:///app?host=/run/postgresql", "socket:/run/postgresql/.s.PGSQL.5432", nil},
		{postgres, "postgres://%2Frun%2Fpg:7000/app", "socket:/run/pg/.s.PGSQL.7000", nil},
		{postgres, "postgres://localhost/app?sslrootcert=/ca/root.pem", "localhost:5432 read:/ca/root.pem", nil},
		{postgres, "postgres:///app", "", noHost},
		{postgres, "${secret.url}", "", noHost},
		{postgres, "postgres://localhost:${var.port}/app", "", noHost},
		{postgres, "postgres://*/app", "", noHost},
		{mysql, "", "127.0.0.1:3306", nil},
		{mysql, "MYSQL_HOST=10.0.0.5 MYSQL_PORT=3307", "10.0.0.5:3307", nil},
		{mysql, "MYSQL_SOCKET_PATH=/run/mysql.sock", "socket:/run/mysql.sock", nil},
		{mongodb, "--readOnly mongodb://10.0.0.1,10.0.0.2:27018/a", "10.0.0.1:27017 10.0.0.2:27018", nil},
		{mongodb, "--connection-string=mongodb+srv://cluster.ab1.example.net", "*.ab1.example.net:27017", limited},
		{mongodb, "mongodb+srv://example.net/a", "*.example.net:27017 example.net:27017", limited},
		{mongodb, "mongodb+srv://a.${var.domain}.net/a", "", noHost},

		{gitlab, "", "gitlab.com", nil},
		{gitlab, "GITLAB_API_URL=https://gitlab.com/api/v4", "gitlab.com", nil},
		{gitlab, "GITLAB_API_URL=https://git.example.com:8443/api/v4", "git.example.com:8443", limited},
		{gitlab, "GITLAB_API_URL=http://10.0.0.1/a,http://10.0.0.2/a", "10.0.0.1 10.0.0.2", nil},
		{gitlab, "GITLAB_API_URL=gopher://10.0.0.1", "", noHost},
		{sentry, "OPENAI_API_KEY=${secret.key}", "*.sentry.io api.openai.com sentry.io", nil},
		{sentry, "--insecure-http --host localhost:9000", "localhost:9000", nil},
		{"npm:@winor30/mcp-server-datadog", "DATADOG_SITE=datadoghq.eu", "api.datadoghq.eu", nil},
		{"npm:@aashari/mcp-server-atlassian-jira", "ATLASSIAN_SITE_NAME=acme", "acme.atlassian.net", nil},
		{"npm:@aashari/mcp-server-atlassian-jira", "", "*.atlassian.net", nil},
		{brave, "--enabled-tools a b --brave-api-key-file key", "read:${path.root}/key", nil},

		{devtools, "--executablePath /usr/lib/no-such/chrome", "", nil},
		{devtools, "-e ${path.home}/chrome/chrome", "read:${path.home}/chrome", nil},
		{devtools, "--executable-path=/snap/no-such/chromium", "", never},
		{devtools, "--browserUrl http://127.0.0.1:9222", "127.0.0.1:9222", nil},
		{devtools, "--autoConnect", "", never},
		{devtools, "--autoConnect=false", "", nil},
	} {
		grants, doubts := settingNeeds(t, c.source, launchOf(c.line), site)
		if grants != c.grants || !slices.Equal(doubts, c.doubts) {
			t.Errorf("%s %s: got %q with doubts %v, want %q with %v", c.source, c.line, grants, doubts, c.grants, c.doubts)
		}
	}
}

func TestDoubtsAboutTheLaunchAndTheMachine(t *testing.T) {
	linux := testSite(t)
	macOS, oldKernel, container := linux, linux, linux
	macOS.Sandbox.Level, oldKernel.Sandbox.NoSupervisor, container.Sandbox.NoUnixSockets = confine.Seatbelt, true, true
	for name, c := range map[string]struct {
		source string
		launch Launch
		site   Site
		want   []DoubtKind
	}{
		"a compatible version":    {sentry, Launch{Version: "^0.39.1"}, linux, nil},
		"a tag":                   {sentry, Launch{Version: "latest"}, linux, nil},
		"an incompatible version": {sentry, Launch{Version: "0.12.0"}, linux, []DoubtKind{Limited}},
		"no hosts to differ in":   {memory, Launch{Version: "0.6.2"}, linux, nil},
		"an inherited address":    {gitlab, Launch{Inherited: []string{"GITLAB_API_URL"}}, linux, []DoubtKind{UnknownHost}},
		"an inherited path":       {mysql, Launch{Inherited: []string{"MYSQL_SSL_CA"}}, linux, []DoubtKind{UnknownPath}},
		"another working folder":  {memory, Launch{Cwd: "/srv"}, linux, []DoubtKind{Limited}},
		"a browser on macOS":      {devtools, Launch{}, macOS, []DoubtKind{Unconfinable}},
		"hosts on macOS":          {gitlab, Launch{}, macOS, []DoubtKind{UnknownHost}},
		"no hosts on macOS":       {memory, Launch{}, macOS, nil},
		"a browser, no sockets":   {devtools, Launch{}, container, []DoubtKind{Unconfinable}},
		"writing on an old Linux": {filesystem, Launch{}, oldKernel, []DoubtKind{Unconfinable}},
		"no writing on it":        {memory, Launch{}, oldKernel, nil},
	} {
		if _, got := settingNeeds(t, c.source, c.launch, c.site); !slices.Equal(got, c.want) {
			t.Errorf("%s: doubts %v, want %v", name, got, c.want)
		}
	}
}
