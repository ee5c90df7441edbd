package grants

import (
	"strings"
	"testing"

	"mcpm/guard/confine"
)

func TestARefusedMetadataAddressComesWithACaution(t *testing.T) {
	for pattern, want := range map[string]bool{
		"169.254.1.1:80": true, "[fe80::1]:80": true, "[fd00:ec2::254]:80": true,
		"127.0.0.1:3000": false, "10.0.0.5:5432": false, "api.example.com": false, "": false,
	} {
		refusal := confine.Refusal{Kind: confine.RefusedHost, Target: "a.example.com", NeededPattern: pattern}
		if action := (Site{}).Explain(refusal).Action; strings.Contains(action, "take care") != want {
			t.Errorf("%s: got %q", pattern, action)
		}
	}
}
