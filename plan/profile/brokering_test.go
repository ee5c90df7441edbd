package profile

import (
	"os"
	"strings"
	"testing"

	"mcpm/guard/confine"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

const tokenRef = stack.Text("${secret.token}")

func TestBrokeredOnlyWhereItIsKnownToWork(t *testing.T) {
	const token = "GITLAB_PERSONAL_ACCESS_TOKEN"
	type env = map[string]stack.Text
	p, site := builtIn()["npm:@zereight/mcp-gitlab"], testSite(t)
	for _, test := range []struct {
		launch Launch
		want   string
	}{
		{Launch{Env: env{token: tokenRef}}, "gitlab.com"},
		{Launch{Env: env{token: tokenRef}, Args: []stack.Text{"--api-url=https://a.example:8443"}}, "a.example:8443"},
		{launch: Launch{Env: env{token: tokenRef, "GITLAB_API_URL": "http://git.example.com"}}},
		{launch: Launch{Env: env{token: tokenRef}, Inherited: []string{"GITLAB_API_URL"}}},
		{launch: Launch{Env: env{token: tokenRef, "GITLAB_CA_CERT_PATH": "ca.pem"}}},
		{launch: Launch{Env: env{token: tokenRef, "UNKNOWN_SETTING": "on"}}},
		{launch: Launch{Env: env{token: tokenRef}, Version: "1.0.0"}},
		{launch: Launch{Env: env{"GITLAB_JOB_TOKEN": tokenRef}}},
		{launch: Launch{Env: env{token: tokenRef, "GITLAB_JOB_TOKEN": tokenRef}}},
	} {
		if got := p.Brokered(test.launch, site)["token"].HostList(); got != test.want {
			t.Errorf("%+v: got the hosts %q, want %q", test.launch, got, test.want)
		}
	}
	site.Sandbox.Level = confine.None
	if got := p.Brokered(Launch{Env: env{token: tokenRef}}, site); len(got) > 0 {
		t.Errorf("without a sandbox, got %v", got)
	}
}

func TestReferenceListsEveryBrokeredSecret(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/profiles.md")
	if err != nil {
		t.Fatal(err)
	}
	table := "| Secret | Source | Goes to | Header |\n|---|---|---|---|\n"
	for _, source := range sorted.Keys(builtIn()) {
		for _, s := range builtIn()[source].Settings {
			if s.Broker == nil {
				continue
			}
			launch := Launch{Env: map[string]stack.Text{s.Names[0]: tokenRef}}
			brokering := builtIn()[source].Brokered(launch, testSite(t))["token"]
			header := brokering.Headers()[len(brokering.Headers())-1]
			if !brokering.IsBrokered() || stack.CheckSecretHeader(header) != nil {
				t.Errorf("%s of %s is brokered as %+v", s.Names[0], source, brokering)
			}
			hosts := strings.ReplaceAll(brokering.HostList(), ", ", "`, `")
			table += "| `" + strings.Join([]string{s.Names[0], source, hosts, header}, "` | `") + "` |\n"
		}
	}
	if !strings.Contains(string(page), table+"\n") {
		t.Errorf("the table of brokered secrets should be:\n%s", table)
	}
}
