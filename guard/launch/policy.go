package launch

import (
	"fmt"
	"os"

	"mcpm/guard/permit"
	"mcpm/providers/managed"
	"mcpm/spec/remedy"
)

// checkMachinePolicy refuses a server that this machine's policy forbids. The policy may have changed since the apply.
func (l launcher) checkMachinePolicy() error {
	policies, err := managed.Policies()
	if err != nil {
		return err
	}
	for _, machinePolicy := range policies {
		userHome, _ := os.UserHomeDir() // If the home folder is unknown, a pattern that uses it matches nothing.
		if refusals := permit.Forbids(machinePolicy, l.record, l.address.Name(), userHome); len(refusals) > 0 {
			return remedy.With(fmt.Errorf("%s (%s)", refusals[0].Message, refusals[0].Rule),
				"%s Then run \"mcpm apply\" in %s", refusals[0].Remedy, l.record.Root)
		}
	}
	return nil
}
