// Package managed reads the policy that device management places on a machine.
package managed

import (
	"fmt"
	"os"

	"mcpm/providers/disk"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
	"mcpm/spec/stack/eval"
)

// Variable is the environment variable that names an extra policy file. The extra file applies in addition to the
// machine's policy file, and never replaces it.
const Variable = "MCPM_POLICY_FILE"

// Policies returns the policies of this machine. A policy file that cannot be read is an error, and is never ignored.
func Policies() (policies []stack.InheritedPolicy, err error) {
	machineFile, err := policyPath()
	if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot find the folder of this machine's policy: %w", err),
			"Ask whoever manages the machine")
	}
	extraFile := os.Getenv(Variable)
	for _, name := range []string{machineFile, extraFile} {
		if name == "" {
			continue
		}
		file, err := disk.Read(name)
		switch {
		case err != nil:
			return nil, remedy.With(fmt.Errorf("cannot read this machine's policy: %w", err),
				"Ask whoever manages the machine to make it readable")
		case !file.Exists && name == extraFile:
			return nil, remedy.With(fmt.Errorf("there is no file %s", name), "Correct %s, or unset it", Variable)
		case !file.Exists:
			continue
		}
		policy, err := eval.ParseMachinePolicy(diag.File{Name: name, Data: file.Data})
		if err != nil {
			return nil, err
		}
		policies = append(policies, policy)
	}
	return policies, nil
}
