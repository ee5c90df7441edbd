package launch

import (
	"os/exec"
	"strings"
	"testing"
)

// Launching must depend only on the applied record, so that no change to planning can alter what a client starts.
func TestLaunchDoesNotImportThePlanner(t *testing.T) {
	forbidden := []string{
		"mcpm/plan", "mcpm/apply", "mcpm/providers/oci", "github.com/sigstore", "google.golang.org/grpc",
	}
	output, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	for path := range strings.FieldsSeq(string(output)) {
		for _, prefix := range forbidden {
			if strings.HasPrefix(path+"/", prefix+"/") {
				t.Errorf("guard/launch depends on %s", path)
			}
		}
	}
}
