package apply

import (
	"context"
	"errors"
	"fmt"

	"mcpm/plan"
	"mcpm/plan/config"
	"mcpm/providers/clients"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// Switch switches a server on or off for this user. For most servers that only sets a switch which "mcpm run" obeys. A
// server that the stack disables must first be installed and given its entries, and one that clients reach without mcpm
// must have its entries removed. Switch then applies that one server, without changing the lock.
func (s *Session) Switch(ctx context.Context, name string, on bool) (Result, error) {
	record, err := s.ws.Checkout.Record()
	if err != nil {
		return Result{}, err
	}
	if !on {
		if err := checkCanSwitchOff(record, name); err != nil {
			return Result{}, err
		}
	}
	choice, isOffInStack := s.choiceToStore(ctx, record, name, on)
	switchIsEnough := runsThroughMcpm(record, name) && (!on || !record.Servers[name].Disabled)
	if switchIsEnough && (on || !isOffInStack) {
		return Result{Applied: true}, s.ws.Checkout.SetSwitch(name, choice)
	}
	options := plan.Options{Frozen: true, Targets: []addr.Address{addr.Server(name)}}
	// The user is asked only if the apply would also bring in other changes, for example from a pull.
	before, err := plan.New(ctx, s.ws, options)
	if switchIsEnough && (err != nil || before.Pending() || before.Refused()) {
		return Result{Applied: true}, s.ws.Checkout.SetSwitch(name, choice)
	}
	if err != nil {
		return Result{}, err
	}
	s.isPreapproved = !before.Pending() && !before.Refused()
	if !s.isPreapproved {
		options.Targets = nil // The other changes may not make sense one server at a time.
	}
	return s.switchAndApply(ctx, name, choice, options)
}

// choiceToStore returns nil for switching on a server that is on anyway, so the team can still switch it off later.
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

// runsThroughMcpm reports whether every client reaches a server through "mcpm run".
func runsThroughMcpm(record state.Record, name string) bool {
	server := record.Servers[name]
	return !server.Direct && (server.Remote == nil || server.Bridged) && !hasDirectEntry(record, name)
}

// checkCanSwitchOff fails if a client reaches the server without mcpm, through a file that the team shares.
func checkCanSwitchOff(record state.Record, name string) error {
	for _, path := range sorted.Keys(record.Files) {
		file := record.Files[path]
		for key, entry := range file.Entries {
			isDirect := entry.Value.URL != "" || record.Servers[name].Direct
			if entry.ServerName(key) == name && isDirect && file.InRepo {
				client, _ := clients.Lookup(entry.Clients[0])
				return remedy.With(
					fmt.Errorf("%s reaches %s without mcpm, through the team's file %s", client.Title, addr.Server(name), path),
					"Switch it off in that client. If the team gives it a guard, mcpm can switch it off for each person")
			}
		}
	}
	return nil
}

// forgetUndoneSwitches drops the user's choices that a rollback to record has undone.
func (s *Session) forgetUndoneSwitches(record state.Record) error {
	switches, err := s.ws.Checkout.Switches()
	for name, on := range switches {
		isOnAgain := !record.Servers[name].Disabled && hasDirectEntry(record, name)
		if on && record.Servers[name].Disabled || !on && isOnAgain {
			err = errors.Join(err, s.ws.Checkout.SetSwitch(name, nil))
		}
	}
	return err
}

// hasDirectEntry reports whether some client has an entry for the server that does not call mcpm.
func hasDirectEntry(record state.Record, name string) bool {
	for _, file := range record.Files {
		for key, entry := range file.Entries {
			if entry.ServerName(key) == name && (entry.Value.URL != "" || record.Servers[name].Direct) {
				return true
			}
		}
	}
	return false
}
