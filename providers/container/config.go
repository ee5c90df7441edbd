package container

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"mcpm/spec/remedy"
)

const configName = "config.json"

// Config is the part of an image's configuration that says how to start it.
type Config struct {
	Entrypoint []string `json:"entrypoint,omitempty"`
	Cmd        []string `json:"cmd,omitempty"`
	// Env holds the variables as NAME=value strings.
	Env        []string `json:"env,omitempty"`
	WorkingDir string   `json:"working_dir,omitempty"`
}

// ReadConfig returns the configuration of the image that was unpacked in dir.
func ReadConfig(dir string) (Config, error) {
	var config Config
	data, err := os.ReadFile(filepath.Join(dir, configName))
	if err == nil {
		err = json.Unmarshal(data, &config)
	}
	if err != nil {
		return Config{}, remedy.With(fmt.Errorf("cannot read how to start the image in %s: %w", dir, err),
			"Run \"mcpm apply\" to unpack it again")
	}
	return config, nil
}

// Write stores the configuration in dir, for [ReadConfig].
func (c Config) Write(dir string) error {
	data, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, configName), data, 0o644)
}

// RootDir is the folder that holds an unpacked image's files, inside the image's folder in the store.
const RootDir = "rootfs"
