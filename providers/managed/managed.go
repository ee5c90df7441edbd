// Package managed reads the policy that device management places on a machine.
package managed

import (
	"fmt"
	"os"

	"mcpm/providers/disk"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Variable names a file that binds as well as the machine's own, never in its place.
const Variable = "MCPM_POLICY_FILE"

// Bounds returns the policies of this machine. One that cannot be read is an error, never none.
func Bounds() (bounds []stack.InheritedPolicy, err error) {
	own, err := path()
	if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot find the folder of this machine's policy: %w", err),
			"Ask whoever manages the machine")
	}
	added := os.Getenv(Variable)
	for _, name := range []string{own, added} {
		if name == "" {
			continue
		}
		file, err := disk.Read(name)
		switch {
		case err != nil:
			return nil, remedy.With(fmt.Errorf("cannot read this machine's policy: %w", err),
				"Ask whoever manages the machine to make it readable")
		case !file.Exists && name == added:
			return nil, remedy.With(fmt.Errorf("there is no file %s", name), "Correct %s, or unset it", Variable)
		case !file.Exists:
			continue
		}
		bound, err := stack.ParseBound(diag.File{Name: name, Data: file.Data})
		if err != nil {
			return nil, err
		}
		bounds = append(bounds, bound)
	}
	return bounds, nil
}
