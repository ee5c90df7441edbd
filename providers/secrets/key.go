package secrets

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"filippo.io/age"

	"mcpm/providers/disk"
	"mcpm/spec/remedy"
)

// Sealed is data in the age format, encrypted to a [Key].
type Sealed []byte

// Key is this machine's age identity. It is created on first use.
type Key struct {
	// path is the file of the key. For a key in the keychain, it is only a description for errors.
	path     string
	identity *age.X25519Identity
}

type keyFile struct {
	disk.Versioned
	Identity string `json:"identity"`
}

const lostKeyRemedy = "Restore mcpm's key from a backup; without it, what it encrypted cannot be read"

var keyFormat = disk.Format[keyFile]{Name: "key", Version: 1, Remedy: lostKeyRemedy}

// KeyAt returns the key that is kept at path.
func KeyAt(path string) *Key { return &Key{path: path} }

// Seal encrypts data.
func (k *Key) Seal(data []byte) (Sealed, error) {
	if err := k.loadOrCreate(); err != nil {
		return nil, err
	}
	return k.encrypt(data)
}

func (k *Key) encrypt(data []byte) (Sealed, error) {
	var sealed bytes.Buffer
	writer, err := age.Encrypt(&sealed, k.identity.Recipient())
	if err != nil {
		return nil, err
	}
	if _, err := writer.Write(data); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return sealed.Bytes(), nil
}

// Open decrypts what Seal returned.
func (k *Key) Open(sealed Sealed) ([]byte, error) {
	if err := k.load(); err != nil {
		return nil, err
	}
	reader, err := age.Decrypt(bytes.NewReader(sealed), k.identity)
	if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot decrypt with %s: %w", k.path, err), "%s", lostKeyRemedy)
	}
	return io.ReadAll(reader)
}

func (k *Key) load() error {
	if k.identity != nil {
		return nil
	}
	file, err := keyFormat.Load(k.path)
	if err != nil {
		return err
	}
	// The parser's error is dropped, because it could quote part of the key.
	k.identity, err = age.ParseX25519Identity(file.Identity)
	if err != nil {
		return remedy.With(fmt.Errorf("%s is missing or damaged", k.path), "%s", lostKeyRemedy)
	}
	return nil
}

func (k *Key) loadOrCreate() error {
	if disk.Exists(k.path) {
		return k.load()
	}
	unlock, err := disk.Lock(context.Background(), k.path+".lock", func() {})
	if err != nil {
		return err
	}
	defer unlock()
	if !disk.Exists(k.path) {
		identity, err := age.GenerateX25519Identity()
		if err != nil {
			return err
		}
		if err := keyFormat.Save(k.path, keyFile{Versioned: keyFormat.Current(), Identity: identity.String()}); err != nil {
			return err
		}
	}
	return k.load()
}
