package apply

import (
	"mcpm/plan"
	"mcpm/providers/state"
	"mcpm/spec/addr"
)

// forgetFailedStarts drops what is known of the starts of the servers that the changes have made into something else.
func (s *Session) forgetFailedStarts(changes []plan.Change, record state.Record) {
	var servers []string
	for _, change := range changes {
		switch name := change.Address.Name(); change.Address.Kind() {
		case addr.KindServer:
			servers = append(servers, name)
		case addr.KindSecret:
			servers = append(servers, record.UsersOf(name)...)
		default:
			servers = append(append(servers, plan.Members(change.Before)...), plan.Members(change.After)...)
		}
	}
	_ = s.workspace.Checkout.ForgetFailedStarts(servers...) // The next start that works does the same.
}
