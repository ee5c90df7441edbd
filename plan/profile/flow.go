package profile

import "mcpm/spec/guarding"

// Flow returns the labels that the flow rule could not infer for the server. The rule would take an API key to mean
// that the server reads private data, and without a sandbox the rule might not know that the server uses the network.
func (p Profile) Flow() guarding.Flow {
	if !p.OnlyPublicText {
		return guarding.Flow{}
	}
	return guarding.Flow{Untrusted: guarding.Patterns{"*"}, Private: guarding.Patterns{}}
}
