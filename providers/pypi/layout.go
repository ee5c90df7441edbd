package pypi

import (
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"mcpm/providers/pypi/wheelfile"
)

// An installed tree has these two folders. Wheels can write only to environmentDir.
const (
	// environmentDir holds a relocatable virtual environment.
	environmentDir = "env"
	// launcherDir holds a launcher for each console script of the server's own package.
	launcherDir = "launch"
)

//go:embed launcher.py
var launcherTemplate string

// environmentPython returns the slash-separated path of the interpreter inside a tree.
func environmentPython() string {
	if runtime.GOOS == "windows" {
		return environmentDir + "/Scripts/python.exe"
	}
	return environmentDir + "/bin/python"
}

func launcherPath(script string) string { return launcherDir + "/" + script + ".py" }

// writeLaunchers writes a small Python program for each console script, which runs the script in the tree's
// environment.
func writeLaunchers(dir string, python interpreter, scripts wheelfile.Scripts) error {
	if err := os.Mkdir(filepath.Join(dir, launcherDir), 0o700); err != nil {
		return err
	}
	for name, reference := range scripts {
		// A JSON list of strings is also valid Python.
		settings, err := json.Marshal([]string{python.Kind, environmentPython(), name, reference})
		if err != nil {
			return err
		}
		launcher := strings.Replace(launcherTemplate, "SETTINGS", string(settings), 1)
		if err := os.WriteFile(filepath.Join(dir, launcherPath(name)), []byte(launcher), 0o600); err != nil {
			return err
		}
	}
	return nil
}
