package server

import (
	"cmp"
	"context"
	"slices"

	"mcpm/plan/resource"
	"mcpm/plan/supply"
	"mcpm/spec/addr"
)

// Review gathers fresh evidence about each pin that the base commit does not have, and lists the secrets and
// permissions that each server gains.
func (k *Kind) Review(ctx context.Context, r *resource.Review) (err error) {
	ws := r.Workspace
	requests := NewEvidenceRequests(r.Want, resource.Selection{}, r.Base.Pins, r.Base.Pins)
	for _, request := range requests {
		if ws.Offline {
			request.isNewPin = false
		} else if request.freshness == supply.PreferLive {
			request.freshness = supply.RequireLive
		}
	}
	r.Seen.Evidence, err = requests.Gather(ctx, ws)
	if err != nil {
		return err
	}
	k.appliedTools = r.Base.Catalogs
	k.packages, err = changedPackages(ws, r.Base.Pins, r.Want.Pins)
	if err != nil {
		return err
	}
	k.Diff(r.Comparison)
	for i, one := range r.Out.Changes {
		after, isServer := one.After.(*Object)
		if !isServer {
			continue
		}
		name := one.Address.Name()
		before, _ := one.Before.(*Object)
		r.Out.Changes[i].Wider = wider(cmp.Or(before, &Object{}), after,
			r.Base.Record.Servers[name].SecretNames(), r.Want.Record.Servers[name].SecretNames())
		// A pull request can put any date into a new pin, so the registry's date is shown.
		if server := r.Seen.Evidence[name]; server.New && server.Evidence != nil && !server.Evidence.Top().At.IsZero() {
			after.Released = server.Evidence.Top().At
		}
	}
	return nil
}

func wider(before, after *Object, hadSecrets, secrets []string) (gains []string) {
	otherCode := before.URL != after.URL || before.Source != after.Source || !slices.Equal(before.Command, after.Command)
	for _, secret := range secrets {
		if otherCode || !slices.Contains(hadSecrets, secret) {
			gains = append(gains, "is given "+addr.Secret(secret).String())
		}
	}
	for _, variable := range after.PassEnv {
		if otherCode || !slices.Contains(before.PassEnv, variable) {
			gains = append(gains, "is given "+variable+" from the environment")
		}
	}
	for _, script := range after.Scripts {
		if !slices.Contains(before.Scripts, script) {
			gains = append(gains, "runs the install scripts of "+script)
		}
	}
	if before.Tools.Digest != "" && after.Tools.Digest == "" && after.Tools.State != "" {
		gains = append(gains, "has tools that no review sees")
	}
	if before.TLSPin != "" && after.TLSPin != before.TLSPin {
		gains = append(gains, "accepts another key than the pinned one")
	}
	return gains
}
