package stack

import (
	"testing"

	"mcpm/spec/diag"
)

func TestAModuleIsCheckedWhateverItsInputsAre(t *testing.T) {
	const open = `input "x" {}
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
	if _, err := CheckModule(options(open)); err != nil {
		t.Error(err)
	}
	if _, err := CheckModule(options(open + `server "d" { command = [input.y] }`)); err == nil {
		t.Error("an input that is not declared was accepted")
	}
}

func TestPolicyOnlyTightens(t *testing.T) {
	for _, c := range []struct{ own, upper, want Policy }{
		{
			Policy{Approved: []string{"mine"}}, Policy{Unmanaged: Refuse, Approved: []string{"acme-*"}},
			Policy{Unmanaged: Refuse, Approved: []string{"acme-*"}},
		},
		{Policy{Unmanaged: Refuse}, Policy{Unmanaged: Warn, Approved: []string{"a"}}, Policy{Unmanaged: Refuse}},
		{
			Policy{Unmanaged: Refuse, Approved: []string{"acme-a", "*"}},
			Policy{Unmanaged: Remove, Approved: []string{"acme-*"}},
			Policy{Unmanaged: Remove, Approved: []string{"acme-*", "acme-a"}},
		},
		{Policy{Approved: []string{"a"}}, Policy{Approved: []string{"b"}}, Policy{Approved: []string{"a", "b"}}},
	} {
		wantEqual(t, c.own.Under(c.upper), c.want)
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
		if _, err := ParseBound(diag.File{Name: "policy.hcl", Data: []byte(text)}); (err == nil) != valid {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
