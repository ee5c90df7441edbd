package eval

import "testing"

func TestProblemsOfBrokeredSecrets(t *testing.T) {
	const hosts = "hosts = [\"api.example.com\"]\n"
	for body, want := range map[string]string{
		`hosts = []`:                          "list of hosts is empty",
		`hosts = "api.example.com"`:           "must be a list",
		`hosts = ["https://api.example.com"]`: "Item 1 of hosts is not a host",
		`hosts = ["*"]`:                       "Anybody can register",
		`hosts = ["*.com"]`:                   "Anybody can register",
		`hosts = ["*.github.io:443"]`:         "Anybody can register",
		`header = "X-Key"`:                    "A header needs hosts",
		hosts + `header = "X-Key: "`:          "only the header's name",
		hosts + `header = "host"`:             "another job",
		hosts + `header = "Content-Type"`:     "another job",
	} {
		t.Run(body, func(t *testing.T) {
			wantProblem(t, options("stack \"demo\" {}\nsecret \"token\" {\n"+body+"\n}"), want)
		})
	}
	for local, want := range map[string]string{
		`secret "other" { brokered = false }`: `Unknown secret "other"`,
		`secret "token" { hosts = ["a.b"] }`:  `"hosts"`,
	} {
		wantProblem(t, withLocal(options("stack \"demo\" {}\nsecret \"token\" {}"), local), want)
	}
}
