package secrets

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"filippo.io/age"
	"github.com/zalando/go-keyring"

	"mcpm/spec/remedy"
)

const (
	service     = "mcpm"
	busVariable = "DBUS_SESSION_BUS_ADDRESS"
	// maxItemSize is the longest value that is put into the keychain itself. Windows takes 2,560 bytes, and macOS
	// about 3,000.
	maxItemSize = 2048
	// unlockTimeout gives a person time to unlock a keychain or a password manager.
	unlockTimeout = time.Minute
)

// keychainItem is one value in the OS keychain.
type keychainItem struct {
	account string
	// bus is the D-Bus address of the keychain. It is empty on macOS and Windows.
	bus string
	// disabled is true if [StoreVariable] forbids the keychain, so that every call fails.
	disabled bool
}

func (i keychainItem) get(ctx context.Context) (string, error) {
	return i.call(ctx, func() (string, error) { return keyring.Get(service, i.account) })
}

func (i keychainItem) set(ctx context.Context, value string) error {
	_, err := i.call(ctx, func() (string, error) { return "", keyring.Set(service, i.account, value) })
	return err
}

func (i keychainItem) remove(ctx context.Context) error {
	_, err := i.call(ctx, func() (string, error) { return "", keyring.Delete(service, i.account) })
	if errors.Is(err, ErrNotSet) {
		return nil
	}
	return err
}

// seal encrypts a value with the key that the item holds, and creates the key if there is none. An existing key is
// kept, so that the old value stays readable if saving the new value fails.
func (i keychainItem) seal(ctx context.Context, value string) (Sealed, error) {
	key, err := i.key(ctx)
	if errors.Is(err, ErrNotSet) {
		key.identity, err = age.GenerateX25519Identity()
		if err == nil {
			err = i.set(ctx, key.identity.String())
		}
	}
	if err != nil {
		return nil, err
	}
	return key.encrypt([]byte(value))
}

// open decrypts what seal returned.
func (i keychainItem) open(ctx context.Context, sealed Sealed) (string, error) {
	key, err := i.key(ctx)
	if err != nil {
		return "", err
	}
	value, err := key.Open(sealed)
	return string(value), err
}

// key returns the key that the item holds. A damaged key counts as absent.
func (i keychainItem) key(ctx context.Context) (*Key, error) {
	key := &Key{path: "the keychain's item " + i.account}
	text, err := i.get(ctx)
	if err != nil {
		return key, err
	}
	key.identity, err = age.ParseX25519Identity(text)
	if err != nil {
		return key, ErrNotSet
	}
	return key, nil
}

// call runs a request to the keychain with a time limit, which the keyring library lacks.
func (i keychainItem) call(ctx context.Context, request func() (string, error)) (string, error) {
	if i.disabled {
		return "", remedy.With(fmt.Errorf("it is in the keychain, which mcpm does not use while %s=file", StoreVariable),
			"Unset that variable, or set the secret again")
	}
	// Some AI clients remove this variable from a server's environment, and the keyring library has no other way to
	// learn the D-Bus address.
	if i.bus != "" && os.Getenv(busVariable) == "" {
		if err := os.Setenv(busVariable, i.bus); err != nil {
			return "", err
		}
	}
	type reply struct {
		value string
		err   error
	}
	replied := make(chan reply, 1)
	go func() {
		value, err := request()
		replied <- reply{value, err}
	}()
	var got reply
	select {
	case got = <-replied:
	case <-time.After(unlockTimeout):
		got.err = fmt.Errorf("no answer in %s", unlockTimeout)
	case <-ctx.Done():
		return "", ctx.Err()
	}
	switch {
	case errors.Is(got.err, keyring.ErrNotFound):
		return "", ErrNotSet
	case got.err != nil:
		return "", remedy.With(fmt.Errorf("the keychain failed: %w", got.err),
			"Unlock it and try again, or set the secret with %s=file", StoreVariable)
	}
	return got.value, nil
}
