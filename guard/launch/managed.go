package launch

import (
	"fmt"
	"os"

	"mcpm/plan/policy"
	"mcpm/providers/managed"
	"mcpm/spec/remedy"
)

// checkAllowed holds a server to this machine's policy, which may be newer than the apply.
func (l launcher) checkAllowed() error {
	bounds, err := managed.Bounds()
	if err != nil {
		return err
	}
	for _, bound := range bounds {
		userHome, _ := os.UserHomeDir() // Without it, a pattern for the home folder allows nothing.
		if refusals := policy.Forbids(bound, l.record, l.address.Name(), userHome); len(refusals) > 0 {
			return remedy.With(fmt.Errorf("%s (%s)", refusals[0].Message, refusals[0].Rule),
				"%s Then run \"mcpm apply\" in %s", refusals[0].Remedy, l.record.Root)
		}
	}
	return nil
}
