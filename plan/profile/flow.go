package profile

import "mcpm/spec/guarding"

// Flow returns the labels that the flow rule could not infer for the server. It would take a key for the sign of a
// private account, and without a sandbox it might not know that the server uses the network.
func (p Profile) Flow() guarding.Flow {
	if !p.OnlyPublicText {
		return guarding.Flow{}
	}
	return guarding.Flow{Untrusted: guarding.Patterns{"*"}, Private: guarding.Patterns{}}
}
