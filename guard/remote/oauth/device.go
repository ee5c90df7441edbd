package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"time"

	"mcpm/guard/remote/web"
	"mcpm/spec/printable"
)

const (
	// pollStep is the default interval between polls, and the amount that slow_down adds to it (RFC 8628).
	pollStep = 5 * time.Second
	minPoll  = 100 * time.Millisecond
)

var errNoDevice = errors.New("the issuer gives this client no device code")

// authorizeByDevice runs the device authorization grant.
func (l *login) authorizeByDevice(ctx context.Context) (*grant, error) {
	var device struct {
		Code     string      `json:"device_code"`
		UserCode string      `json:"user_code"`
		Page     string      `json:"verification_uri"`
		Interval json.Number `json:"interval"`
	}
	identity, err := l.clientIdentityFor(ctx, l.discovery.issuer, l.redirectURL(), l.scopes, grantCode, grantDevice)
	if err == nil {
		err = postForm(ctx, l.web, l.discovery.issuer.DeviceAuthorization, identity,
			withScopes(l.withResource(url.Values{}, l.discovery.Resource), l.scopes), &device)
	}
	if errors.As(err, new(issuerError)) {
		return nil, errNoDevice
	} else if err != nil {
		return nil, err
	}
	page, err := l.checkPageURL(ctx, device.Page)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(l.user.Out, "On any device, open:\n\n  %s\n\nand enter the code %s\n", printable.Line(page.String()),
		web.Excerpt(device.UserCode))
	for pause := max(cmp.Or(seconds(device.Interval), pollStep), minPoll); ; {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		granted, err := l.requestTokens(ctx, newGrant(l.discovery, identity, l.scopes), url.Values{
			"grant_type": {grantDevice}, "device_code": {device.Code},
		})
		switch code := codeOf(err); {
		case err == nil:
			return granted, nil
		case code == "slow_down" || web.IsTransient(err):
			pause += pollStep
		case code != "authorization_pending":
			return nil, l.loginError("the sign-in gave no token: %w", err)
		}
	}
}
