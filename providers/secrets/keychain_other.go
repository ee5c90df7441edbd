//go:build !linux

package secrets

import "context"

// findKeychain always succeeds, because macOS and Windows always have a keychain.
func findKeychain(context.Context) (bus string, found bool) { return "", true }
