package selftest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"mcpm/providers/secrets"
	"mcpm/providers/state"
)

// checkStores tests both secret stores. It runs in this process, because the keychain belongs to the user's own
// session. The test's keychain item is named after the temporary folder, and so cannot be one of the user's.
func (s scratch) checkStores(ctx context.Context) []Check {
	checkout := state.Checkout{Home: state.Home(s.path("state")), Root: s.path("stores")}
	setting := s.host.Machine.Getenv(secrets.StoreVariable)
	keychainErr := error(uncheckedError(secrets.StoreVariable + "=file keeps mcpm away from the keychain"))
	if secrets.Store(setting) != secrets.File {
		keychainErr = roundTrip(ctx, checkout.Vault("stores", setting), secrets.Keychain)
	}
	return []Check{
		newCheck("secret-keychain", "The keychain stores, returns and removes a secret.", keychainErr),
		newCheck("secret-file", "The encrypted file stores, returns and removes a secret.",
			roundTrip(ctx, checkout.Vault("stores", string(secrets.File)), secrets.File)),
	}
}

// roundTrip stores, reads and removes a secret. The check does not count if the vault used another store than the
// expected one.
func roundTrip(ctx context.Context, vault secrets.Vault, expected secrets.Store) error {
	const name = "self-test"
	// The value has the characters that a keychain's command line could mangle.
	value := "é \"'$\\\n" + rand.Text()
	// An interruption must not come between storing the item and removing it.
	ctx = context.WithoutCancel(ctx)
	store, err := vault.Set(ctx, name, value)
	if err != nil {
		return err
	}
	got, err := vault.Get(ctx, name)
	if err := errors.Join(err, vault.Remove(ctx, name)); err != nil {
		return err
	}
	switch {
	case store != expected:
		return uncheckedError(fmt.Sprintf("this session has no %s, so mcpm uses the encrypted file", expected))
	case got != value:
		return errors.New("the store returned another value than it was given")
	}
	return nil
}
