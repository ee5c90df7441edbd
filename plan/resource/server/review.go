package server

import (
	"cmp"
	"context"
	"slices"
	"time"

	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/supply"
	"mcpm/plan/trust"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// Review gathers fresh evidence about each pin that the base commit does not have, and lists the secrets and
// permissions that each server gains.
func (k *Kind) Review(ctx context.Context, r *resource.Review) (err error) {
	ws := r.Workspace
	inUse, replaced := r.Base.Pins, r.Base.Pins
	requests := NewEvidenceRequests(r.Desired, resource.Selection{}, inUse, replaced)
	// A new pin needs a fresh answer. With --offline it is not refused for lacking one.
	for _, request := range requests {
		if ws.Offline {
			request.isNewPin = false
		} else if request.freshness == supply.PreferLive {
			request.freshness = supply.RequireLive
		}
	}
	r.Observed.Evidence, err = requests.Gather(ctx, ws)
	if err != nil {
		return err
	}
	for _, server := range r.Observed.Evidence {
		if e := server.Evidence; e != nil && server.NewOrRechecked && e.Pin.HasNoRegistryDate() {
			e.Pin.Released = reviewedDate(e.Pin, r.Base.Pins, ws.Sources.Now)
		}
	}
	k.appliedTools = r.Base.Catalogs
	k.packages, err = changedPackages(ws, r.Base.Pins, r.Desired.Pins)
	if err != nil {
		return err
	}
	k.Diff(r.Comparison)
	for i, serverChange := range r.Result.Changes {
		after, isServer := serverChange.After.(*Object)
		if !isServer {
			continue
		}
		name := serverChange.Address.Name()
		before, _ := serverChange.Before.(*Object)
		r.Result.Changes[i].Wider = slices.Concat(serverChange.Wider, listWidenings(cmp.Or(before, &Object{}), after))
		// A pull request can put any date into a new pin, so the registry's date is shown.
		server := r.Observed.Evidence[name]
		if server.NewOrRechecked && server.Evidence != nil && !server.Evidence.TopRelease().At.IsZero() {
			claimed := after.Released
			after.Released = server.Evidence.TopRelease().At
			if server.Evidence.Pin.HasNoRegistryDate() && !claimed.IsZero() && after.Released.Sub(claimed) > trust.FreshAge {
				r.Result.Changes[i].Wider = append(r.Result.Changes[i].Wider,
					"is dated "+trust.FormatAge(claimed, ws.Sources.Now)+" in the lock, which no review can confirm")
			}
		}
	}
	return nil
}

// reviewedDate returns the date that a review accepts for an image or a bundle. A pull request can put any date into
// the lock and no registry can refute it, so such a pin is only as old as the base commit says.
func reviewedDate(pin lock.Pin, base pinning.Set, now time.Time) time.Time {
	date := now
	for _, old := range base {
		if seen := old.Pin.Released; old.Pin.Digest == pin.Digest && !seen.IsZero() && seen.Before(date) {
			date = seen
		}
	}
	return date
}

// listWidenings lists what a server gains in a pull request. If its code changes, every secret and variable counts as
// new, because other code now gets it.
func listWidenings(before, after *Object) (widenings []string) {
	otherCode := before.URL != after.URL || before.Source != after.Source || !slices.Equal(before.Command, after.Command)
	for _, secret := range sorted.Keys(after.Secrets) {
		switch _, had := before.Secrets[secret]; {
		case had && !otherCode:
		case after.Secrets[secret].IsBrokered():
			widenings = append(widenings, "can use "+addr.Secret(secret).String()+" at "+after.Secrets[secret].HostList())
		default:
			widenings = append(widenings, "is given "+addr.Secret(secret).String())
		}
	}
	for _, variable := range after.PassEnv {
		if otherCode || !slices.Contains(before.PassEnv, variable) {
			widenings = append(widenings, "is given "+variable+" from the environment")
		}
	}
	for _, script := range after.Scripts {
		if !slices.Contains(before.Scripts, script) {
			widenings = append(widenings, "runs the install scripts of "+script)
		}
	}
	if before.Tools.Digest != "" && after.Tools.Digest == "" && after.Tools.State != "" {
		widenings = append(widenings, "has tools that no review sees")
	}
	if before.TLSPin != "" && after.TLSPin != before.TLSPin {
		widenings = append(widenings, "accepts another key than the pinned one")
	}
	return widenings
}
