package oci

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/credentials"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"mcpm/providers/disk"
	"mcpm/providers/fetch"
	"mcpm/providers/variables"
	"mcpm/spec/remedy"
)

// credential returns the login that "docker login" or "podman login" stored for exactly this registry.
func (e environ) credential(registry name.Registry) (authn.Authenticator, error) {
	key := registry.RegistryStr()
	if key == name.DefaultRegistry {
		key = authn.DefaultAuthKey
	}
	for _, path := range e.credentialFiles() {
		stored, err := readCredential(path, key)
		if errors.Is(err, disk.ErrTooLarge) {
			return nil, fetch.Unavailable(err)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			// The cause is omitted, because it may quote the file or a credential helper's output.
			return nil, remedy.With(
				fetch.Unavailable(fmt.Errorf("the credentials for %s cannot be read through %s", registry.RegistryStr(), path)),
				"Check that file and the credential helper that it names, or log in again")
		}
		if stored != (authn.AuthConfig{}) {
			return authn.FromConfig(stored), nil
		}
	}
	return authn.Anonymous, nil
}

// credentialFiles lists the files that may hold logins. It skips relative paths, which would resolve inside the
// user's project.
func (e environ) credentialFiles() []string {
	home := variables.First(e, "HOME", "USERPROFILE")
	docker := variables.First(e, "DOCKER_CONFIG")
	if docker == "" {
		docker = filepath.Join(home, ".docker")
	}
	return slices.DeleteFunc([]string{
		filepath.Join(docker, config.ConfigFileName),
		variables.First(e, "REGISTRY_AUTH_FILE"),
		filepath.Join(variables.First(e, "XDG_RUNTIME_DIR"), "containers", "auth.json"),
		filepath.Join(home, ".config", "containers", "auth.json"),
	}, func(path string) bool { return !filepath.IsAbs(path) })
}

func readCredential(path, key string) (authn.AuthConfig, error) {
	data, err := disk.ReadSettings(path)
	if err != nil {
		return authn.AuthConfig{}, err
	}
	file, err := config.LoadFromReader(bytes.NewReader(data))
	if err != nil {
		return authn.AuthConfig{}, err
	}
	// A global credential helper may hand out its token for any host, and an untrusted stack can name any host. The
	// helper is therefore asked only about hosts that the user has logged in to.
	if login, err := credentials.NewFileStore(file).Get(key); err != nil || login.ServerAddress == "" {
		file.CredentialsStore = ""
	}
	stored, err := file.GetAuthConfig(key)
	return authn.AuthConfig{
		Username: stored.Username, Password: stored.Password,
		IdentityToken: stored.IdentityToken, RegistryToken: stored.RegistryToken,
	}, err
}
