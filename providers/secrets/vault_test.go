package secrets

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"
)

func TestAValueMayOutgrowTheKeychain(t *testing.T) {
	keyring.MockInit()
	ctx, dir := t.Context(), t.TempDir()
	vault := Vault{Path: filepath.Join(dir, "secrets.json"), Account: "a", Owners: []string{"test"}}
	for _, value := range []string{"short", strings.Repeat("long", 3000), strings.Repeat("next", 3000), "short again"} {
		if err := vault.put(ctx, "token", value, storedSecret{Store: Keychain}); err != nil {
			t.Fatal(err)
		}
		got, err := vault.Get(ctx, "token")
		item, _ := keyring.Get(service, "a/token")
		file, _ := os.ReadFile(vault.Path)
		if got != value || err != nil || (item == value) != (len(value) <= maxItemSize) || item != "" && item != value {
			t.Errorf("after storing %.10s: Get() = %.10s, %v, and the keychain has %.10s", value, got, err, item)
		}
		if strings.Contains(string(file), value) {
			t.Errorf("the file holds %.10s in clear", value)
		}
	}
	if err := vault.Remove(ctx, "token"); err != nil {
		t.Fatal(err)
	}
	for _, account := range []string{"a/token", "a/token/key"} {
		if _, err := keyring.Get(service, account); !errors.Is(err, keyring.ErrNotFound) {
			t.Errorf("after Remove, reading %s gives %v, want no item", account, err)
		}
	}
}
