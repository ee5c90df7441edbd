package grants

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/broker/mask"
	"mcpm/providers/state"
	"mcpm/providers/variables"
	"mcpm/spec/addr"
	"mcpm/spec/credential"
	"mcpm/spec/lazy"
	"mcpm/spec/sorted"
)

// variableName matches a word that could name a variable, as in "echo $TOKEN" or "process.env.TOKEN".
var variableName = lazy.Regexp(`\w+`)

// IsSecretSource reports whether a stack reads a secret from the variable, whose name must be canonical. A server does
// not inherit such a variable, so that the secret goes only where the stack says.
func IsSecretSource(record state.Record, name string) bool {
	for _, secret := range record.Secrets {
		if variables.CanonicalName(secret.Env) == name {
			return true
		}
	}
	return false
}

// WithholdValues deletes each of a confined server's pass_env variables that holds what a brokered secret of any stack
// on the machine reads from the environment. It returns a clause for each, which says why. It fetches no secret, since
// that could ask the user to unlock a keychain for a server that needs nothing from it.
func (s Site) WithholdValues(passed map[string]string) (reasons []string) {
	if len(passed) == 0 {
		return nil
	}
	others, _ := s.Home.Records(s.Record.Root) // A damaged record is reported in its own checkout.
	for _, record := range append(slices.DeleteFunc(others, state.Record.Abandoned), s.Record) {
		for _, secret := range sorted.Keys(record.Secrets) {
			values := s.brokeredInEnvironment(record.Secrets[secret])
			for _, name := range sorted.Keys(passed) {
				if slices.ContainsFunc(values, func(value string) bool { return strings.Contains(passed[name], value) }) {
					delete(passed, name)
					reasons = append(reasons, fmt.Sprintf("does not get %s, which would reveal %s, brokered by the stack in %s",
						name, addr.Secret(secret), record.Root))
				}
			}
		}
	}
	return reasons
}

// brokeredInEnvironment returns the value of a brokered secret's variable, or the credentials in the variables that its
// command names.
func (s Site) brokeredInEnvironment(secret state.Secret) []string {
	if !secret.IsBrokered() {
		return nil
	}
	values := []string{s.Machine.Getenv(secret.Env)}
	for _, word := range secret.Command {
		for _, name := range variableName().FindAllString(string(word), -1) {
			if value := s.Machine.Getenv(name); credential.InVariable(name, value) {
				values = append(values, value)
			}
		}
	}
	// A shorter value cannot be brokered, and other variables would contain it by chance.
	return slices.DeleteFunc(values, func(value string) bool { return len(value) < mask.MinLength })
}
