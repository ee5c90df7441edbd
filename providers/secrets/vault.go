// Package secrets stores the values of secrets, and encrypts the parts of users' files that mcpm has to keep.
//
// A value goes in the OS keychain or, if there is none, in an age-encrypted file whose key is in mcpm's home.
// Errors from this package never contain a value.
package secrets

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/providers/disk"
	"mcpm/spec/remedy"
)

// StoreVariable is the environment variable that chooses the [Store] for new values.
const StoreVariable = "MCPM_SECRET_STORE"

// MaxSize is the largest size of a secret's value, in bytes.
const MaxSize = 64 << 10

// Store says where a value is kept: in the keychain or in a file.
type Store string

// These are the stores.
const (
	Keychain Store = "keychain"
	File     Store = "file"
)

// ErrNotSet reports a secret that has no stored value.
var ErrNotSet = errors.New("it has no value in this checkout")

// Vault holds the stored secrets of one checkout. Its file records where each value is, so listing needs no
// keychain and reading needs no environment variables.
type Vault struct {
	Path string
	// Account separates this checkout's values from the values of other checkouts in the keychain.
	Account string
	Key     *Key
	// Owners lists the identities that this checkout is known by. A new value is stored under the first. A value is
	// returned only if its owner is in this list, because another checkout may later be created at the same path and
	// find this file.
	Owners []string
	// Setting is the value of [StoreVariable].
	Setting string
}

type vaultFile struct {
	disk.Versioned
	Secrets map[string]storedSecret `json:"secrets"`
}

type storedSecret struct {
	Store Store  `json:"store"`
	Owner string `json:"owner"`
	// Value is encrypted with mcpm's key if Store is File. If Store is Keychain, it is set only for a long value, and is
	// encrypted with a key that the keychain holds.
	Value Sealed `json:"value,omitempty"`
	// SetAt lets a running server's launcher notice a new value without reading it.
	SetAt time.Time `json:"set_at,omitzero"`
	// Bus is the D-Bus address at which the keychain was found.
	Bus string `json:"bus,omitempty"`
}

var vaultFormat = disk.Format[vaultFile]{
	Name:    "list of secrets",
	Version: 2,
	Remedy:  `Delete it and give each value again with "mcpm secret set"`,
}

// Check rejects a value that cannot be passed to a program.
func Check(value string) error {
	switch {
	case value == "":
		return errors.New("the value is empty")
	case len(value) > MaxSize:
		return fmt.Errorf("the value is longer than %d KiB", MaxSize>>10)
	case strings.ContainsRune(value, 0):
		return errors.New("the value holds a NUL byte, as UTF-16 text does")
	}
	return nil
}

// List returns where each secret is kept, by name.
func (v Vault) List() (map[string]Store, error) {
	file, err := vaultFormat.Load(v.Path)
	stores := make(map[string]Store, len(file.Secrets))
	for name, stored := range file.Secrets {
		if slices.Contains(v.Owners, stored.Owner) {
			stores[name] = stored.Store
		}
	}
	return stores, err
}

// SetTimes returns when each secret was last given a value, by name. The time is zero if it was not recorded.
func (v Vault) SetTimes() (map[string]time.Time, error) {
	file, err := vaultFormat.Load(v.Path)
	times := make(map[string]time.Time, len(file.Secrets))
	for name, stored := range file.Secrets {
		times[name] = stored.SetAt
	}
	return times, err
}

// Get returns a value, or [ErrNotSet].
func (v Vault) Get(ctx context.Context, name string) (string, error) {
	file, err := vaultFormat.Load(v.Path)
	if err != nil {
		return "", err
	}
	stored, set := file.Secrets[name]
	switch {
	case !set, !slices.Contains(v.Owners, stored.Owner):
		return "", ErrNotSet
	case stored.Store == File:
		value, err := v.Key.Open(stored.Value)
		return string(value), err
	case stored.Value != nil:
		return v.encryptionKeyItem(name, stored).open(ctx, stored.Value)
	}
	return v.keychainItem(name, stored).get(ctx)
}

// Set stores a value, and returns the store that it used.
func (v Vault) Set(ctx context.Context, name, value string) (Store, error) {
	next, err := v.chooseStore(ctx)
	if err != nil {
		return "", err
	}
	return next.Store, v.put(ctx, name, value, next)
}

// Renew is like [Vault.Set], but if the secret already has a value, the new value goes in the same store.
func (v Vault) Renew(ctx context.Context, name, value string) error {
	file, err := vaultFormat.Load(v.Path)
	if old, set := file.Secrets[name]; set {
		return v.put(ctx, name, value, old)
	} else if err == nil {
		_, err = v.Set(ctx, name, value)
	}
	return err
}

// put stores a value in the place that next names.
func (v Vault) put(ctx context.Context, name, value string, next storedSecret) error {
	next.Owner, next.SetAt = v.Owners[0], time.Now().UTC()
	var wasInKeychain bool
	err := v.update(ctx, func(secrets map[string]storedSecret) (err error) {
		wasInKeychain = secrets[name].Store == Keychain && secrets[name].Value == nil
		switch {
		case next.Store == File:
			next.Value, err = v.Key.Seal([]byte(value))
		case len(value) > maxItemSize:
			next.Value, err = v.encryptionKeyItem(name, next).seal(ctx, value)
		default:
			next.Value, err = nil, v.keychainItem(name, next).set(ctx, value)
		}
		secrets[name] = next
		return err
	})
	// A long value is kept in the file, so the short one that it replaces must leave the keychain.
	if err == nil && wasInKeychain && next.Store == Keychain && next.Value != nil {
		return v.keychainItem(name, next).remove(ctx)
	}
	return err
}

// Remove deletes a value, or returns [ErrNotSet].
func (v Vault) Remove(ctx context.Context, name string) error {
	return v.update(ctx, func(secrets map[string]storedSecret) error {
		stored, set := secrets[name]
		if !set {
			return ErrNotSet
		}
		delete(secrets, name)
		if stored.Store == Keychain {
			return errors.Join(v.keychainItem(name, stored).remove(ctx), v.encryptionKeyItem(name, stored).remove(ctx))
		}
		return nil
	})
}

// chooseStore returns a secret without a value, whose Store and Bus say where a new value goes.
func (v Vault) chooseStore(ctx context.Context) (storedSecret, error) {
	switch Store(v.Setting) {
	case File:
		return storedSecret{Store: File}, nil
	case Keychain, "":
		if bus, found := findKeychain(ctx); found {
			return storedSecret{Store: Keychain, Bus: bus}, nil
		}
		if v.Setting == "" {
			return storedSecret{Store: File}, nil
		}
		return storedSecret{}, remedy.With(fmt.Errorf("%s asks for the keychain, and this session has none", StoreVariable),
			"Start a Secret Service, or set %s=file", StoreVariable)
	}
	return storedSecret{}, remedy.With(fmt.Errorf("%s is %q", StoreVariable, v.Setting),
		"Set it to \"keychain\" or \"file\", or unset it")
}

func (v Vault) keychainItem(name string, stored storedSecret) keychainItem {
	return keychainItem{account: v.Account + "/" + name, bus: stored.Bus, disabled: Store(v.Setting) == File}
}

// encryptionKeyItem returns the keychain item that holds the key of a value that is too long for the keychain.
func (v Vault) encryptionKeyItem(name string, stored storedSecret) keychainItem {
	return v.keychainItem(name+"/key", stored)
}

// update changes the vault's file under a lock.
func (v Vault) update(ctx context.Context, change func(map[string]storedSecret) error) error {
	unlock, err := disk.Lock(ctx, v.Path+".lock", func() {})
	if err != nil {
		return err
	}
	defer unlock()
	file, err := vaultFormat.Load(v.Path)
	if err != nil {
		return err
	}
	if file.Secrets == nil {
		file.Secrets = map[string]storedSecret{}
	}
	file.Versioned = vaultFormat.Current()
	if err := change(file.Secrets); err != nil {
		return err
	}
	return vaultFormat.Save(v.Path, file)
}
