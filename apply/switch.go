package apply

import (
	"context"
	"errors"

	"mcpm/plan"
	"mcpm/plan/config"
	"mcpm/providers/state"
	"mcpm/spec/addr"
)

// Switch switches a server on or off for this user. Where a client reaches the server through one of the team's files
// and without mcpm, it also sets that client's own switch.
func (s *Session) Switch(ctx context.Context, name string, on bool) (Result, error) {
	if on {
		return s.switchOn(ctx, name)
	}
	return s.switchOff(ctx, name)
}

// switchOn clears the clients' switches whoever has set them, because several checkouts share one switch.
func (s *Session) switchOn(ctx context.Context, name string) (Result, error) {
	// The entries are listed first, since an apply may replace them.
	entries, isApplied, err := s.sharedEntriesOf(ctx, name)
	if err != nil {
		return Result{}, err
	}
	result, err := s.switchInMcpm(ctx, name, true)
	if err != nil || !result.Applied {
		return result, err
	}
	if !isApplied {
		result.NextSteps = append(result.NextSteps, `Run "mcpm apply", because this server is not applied here yet.`)
	}
	steps, err := s.updateClientSwitches(ctx, nil, entries)
	result.NextSteps = append(result.NextSteps, steps...)
	return result, err
}

func (s *Session) switchOff(ctx context.Context, name string) (Result, error) {
	result, err := s.switchInMcpm(ctx, name, false)
	if err != nil || !result.Applied {
		return result, err
	}
	entries, _, err := s.sharedEntriesOf(ctx, name)
	if err != nil {
		return result, err
	}
	steps, err := s.updateClientSwitches(ctx, entries, nil)
	if err != nil {
		return result, err
	}
	result.NextSteps = append(result.NextSteps, steps...)
	return result, s.checkCanStop(name, entries)
}

// optionsToSwitch returns the options for a plan of only the named server, which leaves the lock as it is.
func optionsToSwitch(name string) plan.Options {
	return plan.Options{Frozen: true, Targets: []addr.Address{addr.Server(name)}}
}

// switchInMcpm stores the user's choice, which "mcpm run" obeys. For most servers that is enough. A server that the
// stack disables must first be installed and given its entries, and an entry in the user's own files that does not call
// mcpm must be removed or put back. switchInMcpm then applies that one server, without changing the lock.
func (s *Session) switchInMcpm(ctx context.Context, name string, on bool) (Result, error) {
	record, err := s.ws.Checkout.Record()
	if err != nil {
		return Result{}, err
	}
	choice, isOffInStack := s.choiceToStore(ctx, record, name, on)
	switchIsEnough := !hasOwnDirectEntry(record, name)
	if on {
		// An entry that was removed when the server was switched off is no longer in the record.
		server := record.Servers[name]
		mayNeedEntry := server.Direct || server.Remote != nil && !server.Bridged
		switchIsEnough = switchIsEnough && !mayNeedEntry && !server.Disabled
	}
	if switchIsEnough && (on || !isOffInStack) {
		return Result{Applied: true}, s.ws.Checkout.SetSwitch(name, choice)
	}
	options := optionsToSwitch(name)
	// The user is asked only if the apply would also bring in other changes, for example from a pull.
	withoutSwitch, err := plan.New(ctx, s.ws, options)
	if switchIsEnough && (err != nil || withoutSwitch.Pending() || withoutSwitch.Refused()) {
		return Result{Applied: true}, s.ws.Checkout.SetSwitch(name, choice)
	}
	if err != nil {
		return Result{}, err
	}
	s.isPreapproved = !withoutSwitch.Pending() && !withoutSwitch.Refused()
	if !s.isPreapproved {
		options.Targets = nil // The other changes may not make sense one server at a time.
	}
	return s.switchAndApply(ctx, name, choice, options)
}

// choiceToStore returns the user's choice as it is to be stored, and whether the stack disables the server. The choice
// is nil when the user switches on a server that the stack has on, so that the team can still switch it off later.
func (s *Session) choiceToStore(
	ctx context.Context, record state.Record, name string, on bool,
) (choice *bool, isOffInStack bool) {
	declared := config.FindServer(ctx, s.ws, name)
	isOffInStack = declared != nil && (!declared.Enabled || declared.SwitchedOn)
	if on && !isOffInStack && !record.Servers[name].Disabled {
		return nil, false
	}
	return &on, isOffInStack
}

// switchAndApply sets a switch and applies its server. If the apply fails, it puts the switch back.
func (s *Session) switchAndApply(ctx context.Context, name string, choice *bool, options plan.Options) (Result, error) {
	switches, err := s.ws.Checkout.Switches()
	if err != nil {
		return Result{}, err
	}
	if err := s.ws.Checkout.SetSwitch(name, choice); err != nil {
		return Result{}, err
	}
	result, err := s.Apply(ctx, options)
	if err != nil || !result.Applied {
		var earlier *bool
		if wasOn, wasSet := switches[name]; wasSet {
			earlier = &wasOn
		}
		err = errors.Join(err, s.ws.Checkout.SetSwitch(name, earlier))
	}
	return result, err
}

// forgetUndoneSwitches drops the user's choices that a rollback to record has undone.
func (s *Session) forgetUndoneSwitches(record state.Record) error {
	switches, err := s.ws.Checkout.Switches()
	for name, on := range switches {
		isOnAgain := !record.Servers[name].Disabled && hasOwnDirectEntry(record, name)
		if on && record.Servers[name].Disabled || !on && isOnAgain {
			err = errors.Join(err, s.ws.Checkout.SetSwitch(name, nil))
		}
	}
	return err
}

// hasOwnDirectEntry reports whether one of the user's own files has an entry for the server that does not call mcpm.
func hasOwnDirectEntry(record state.Record, name string) bool {
	for _, file := range record.Files {
		for key, entry := range file.Entries {
			if !file.InRepo && entry.ServerName(key) == name && record.IsDirectEntry(key, entry) {
				return true
			}
		}
	}
	return false
}
