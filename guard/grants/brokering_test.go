package grants

import (
	"errors"
	"strings"
	"testing"

	"mcpm/providers/state"
	"mcpm/spec/host"
	"mcpm/spec/stack"
)

func TestCheckBrokering(t *testing.T) {
	const ref = "${secret.token}"
	env := func(name string, value stack.Text) state.Server {
		return state.Server{Env: map[string]stack.Text{name: value}}
	}
	remote := func(url, header string) state.Server {
		bridge := stack.Bridge{SecretHeaders: map[string]stack.Text{header: ref}}
		return state.Server{Remote: &state.Remote{URL: url, Bridge: bridge}}
	}
	for _, test := range []struct {
		server state.Server
		port   uint16
		want   string
	}{
		{server: env("TOKEN", ref)},
		{server: env("UPSTASH_REDIS_REST_TOKEN", ref)},
		{server: env("URL", "https://me:"+ref+"@api.example.com/v1")},
		{server: env("HEADERS", `{"Referer":"https://example.com/","Authorization":"Bearer `+ref+`"}`)},
		{server: env("PGPASSWORD", "not the secret")},
		{server: env("TOKEN", ref), port: 5432, want: "a port for PostgreSQL"},
		{server: env("PGPASSWORD", ref), want: "login of a database"},
		{server: env("AWS_SECRET_ACCESS_KEY", ref), want: "signing requests"},
		{server: env("URL", "https://api.example.com/?key="+ref), want: "path or query"},
		{server: state.Server{Args: []stack.Text{"--url=redis://:" + ref + "@db"}}, want: "redis:// address"},
		{server: state.Server{PassEnv: []string{"SOURCE"}}, want: "pass_env hands it the value"},
		{server: env("TOKENS", ref+" ${secret.twin}"), want: "secret.twin has the same source"},
		{server: env("TOKEN", "${secret.twin}")},
		{
			server: state.Server{Args: []stack.Text{ref}, Package: &state.Package{Image: "image"}},
			want:   "a container engine runs it",
		},
		{server: remote("https://api.example.com/mcp", "authorization")},
		{server: remote("https://api.example.com/mcp", "X-Key"), want: "in the header X-Key"},
		{server: remote("https://api.example.com:8443/mcp", "Authorization"), want: "one of the secret's hosts"},
		{server: remote("https://other.example.com/mcp", "Authorization"), want: "one of the secret's hosts"},
	} {
		record := state.NewRecord("/project", "demo")
		record.Servers["a"] = test.server
		record.Confines["box"] = state.Confine{Servers: []string{"a"}, Level: "namespaces"}
		record.Secrets["token"] = state.Secret{
			Env: "SOURCE", Brokering: stack.Brokering{Hosts: []host.Pattern{{Name: "api.example.com", Port: test.port}}},
		}
		record.Secrets["twin"] = state.Secret{Env: "SOURCE"}
		err := errors.Join(CheckBrokering(record, "a")...)
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v, want %q", test.server, err, test.want)
		}
	}
}
