package eval

import (
	"testing"

	"mcpm/spec/diag"
	"mcpm/spec/stack"
)

func TestAModuleIsCheckedWhateverItsInputsAre(t *testing.T) {
	const module = `input "x" {}
server "a" {
  source  = input.x
  version = input.x
  args    = input.x
  enabled = input.x
}
server "b" {
  url     = input.x
  headers = { A = input.x }
  tls_pin = input.x
  oauth { client_id = input.x }
}
server "c" { command = [input.x] }
guard "default" { deny_tools = input.x }
confine "default" { network = [input.x] }
policy {
  min_release_age = input.x
  module_keys     = input.x
}
`
	if _, err := CheckModule(options(module)); err != nil {
		t.Error(err)
	}
	if _, err := CheckModule(options(module + `server "d" { command = [input.y] }`)); err == nil {
		t.Error("an input that is not declared was accepted")
	}
}

func TestPolicyOnlyTightens(t *testing.T) {
	for _, c := range []struct{ own, inherited, want stack.Policy }{
		{
			stack.Policy{Approved: []string{"mine"}}, stack.Policy{Unmanaged: stack.Refuse, Approved: []string{"acme-*"}},
			stack.Policy{Unmanaged: stack.Refuse, Approved: []string{"acme-*"}},
		},
		{
			stack.Policy{Unmanaged: stack.Refuse}, stack.Policy{Unmanaged: stack.Warn, Approved: []string{"a"}},
			stack.Policy{Unmanaged: stack.Refuse},
		},
		{
			stack.Policy{Unmanaged: stack.Refuse, Approved: []string{"acme-a", "*"}},
			stack.Policy{Unmanaged: stack.Remove, Approved: []string{"acme-*"}},
			stack.Policy{Unmanaged: stack.Remove, Approved: []string{"acme-*", "acme-a"}},
		},
		{
			stack.Policy{Approved: []string{"a"}}, stack.Policy{Approved: []string{"b"}},
			stack.Policy{Approved: []string{"a", "b"}},
		},
	} {
		wantEqual(t, c.own.TightenedBy(c.inherited), c.want)
	}
}

func TestAMachineHasOnlyAPolicy(t *testing.T) {
	for text, valid := range map[string]bool{
		"": true,
		diag.BOM + "policy {\r\n  waivable = [\"release-age\"]\r\n}\r\n": true,
		`policy { waivable = ["malware"] }`:                              false,
		"policy {}\npolicy {}":                                           false,
		`require_guard = true`:                                           false,
		`server "a" { command = ["cat"] }`:                               false,
	} {
		if _, err := ParseMachinePolicy(diag.File{Name: "policy.hcl", Data: []byte(text)}); (err == nil) != valid {
			t.Errorf("ParseMachinePolicy(%q) error = %v, want valid = %t", text, err, valid)
		}
	}
}
