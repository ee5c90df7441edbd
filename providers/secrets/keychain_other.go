//go:build !linux

package secrets

import "context"

// macOS and Windows always have a keychain.
func findKeychain(context.Context) (bus string, found bool) { return "", true }
