package oci

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/docker/cli/cli/config"
	"github.com/docker/cli/cli/config/credentials"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"

	"mcpm/providers/disk"
	"mcpm/providers/variables"
)

// credential returns what "docker login" or "podman login" stored for exactly this registry.
func (e environ) credential(registry name.Registry) (authn.Authenticator, error) {
	key := registry.RegistryStr()
	if key == name.DefaultRegistry {
		key = authn.DefaultAuthKey
	}
	for _, path := range e.credentialFiles() {
		stored, err := readCredential(path, key)
		if errors.Is(err, disk.ErrTooLarge) {
			return nil, unavailablef("%v", err)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			// The cause may quote the file or a helper's output.
			return nil, unavailablef("the credentials for %s cannot be read through %s\nCheck that file and the "+
				"credential helper that it names, or log in again",
				registry.RegistryStr(), path)
		}
		if stored != (authn.AuthConfig{}) {
			return authn.FromConfig(stored), nil
		}
	}
	return authn.Anonymous, nil
}

// credentialFiles skips relative paths: they would lead into the repository.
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
	// A helper for all hosts may hand out its token for any, and a stranger's
	// stack can name any. It is asked only about a host that the user logged in to.
	if login, err := credentials.NewFileStore(file).Get(key); err != nil || login.ServerAddress == "" {
		file.CredentialsStore = ""
	}
	stored, err := file.GetAuthConfig(key)
	return authn.AuthConfig{
		Username: stored.Username, Password: stored.Password,
		IdentityToken: stored.IdentityToken, RegistryToken: stored.RegistryToken,
	}, err
}
