package server

import (
	"mcpm/plan/change"
	"mcpm/spec/stack"
)

// oauthExceptions returns the checks that the object's oauth block switches off. The object may be nil.
func (o *Object) oauthExceptions() stack.OAuthExceptions {
	if o == nil || o.OAuth == nil {
		return stack.OAuthExceptions{}
	}
	return o.OAuth.OAuthExceptions
}

// looserSignIn lists the checks of a sign-in that a change switches off.
func looserSignIn(serverChange change.Change) (widenings []string) {
	beforeObject, _ := serverChange.Before.(*Object)
	afterObject, _ := serverChange.After.(*Object)
	before, after := beforeObject.oauthExceptions(), afterObject.oauthExceptions()
	if after.Issuer != "" && after.Issuer != before.Issuer {
		widenings = append(widenings, "signs in at "+after.Issuer+" although the server announces another issuer")
	}
	if after.AssumePKCE && !before.AssumePKCE {
		widenings = append(widenings, "signs in at an issuer that may not check PKCE")
	}
	if after.OmitResource && !before.OmitResource {
		widenings = append(widenings, "gets tokens that other services may accept too")
	}
	return widenings
}
