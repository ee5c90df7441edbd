package mcpb

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

const (
	maxFiles        = 100_000
	maxUnpackedSize = 1 << 30
	maxManifestSize = 1 << 20
)

// listFiles returns a bundle's files by path, and fails unless all of them are safe to unpack on every system. Package
// zip ignores a signature after the archive, and rejects a file that is longer than its header says.
func listFiles(data []byte) (map[string]*zip.File, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	switch {
	case err != nil && !errors.Is(err, zip.ErrInsecurePath):
		return nil, errors.New("it is not a zip file")
	case len(archive.File) > maxFiles:
		return nil, fmt.Errorf("it has more than %d files", maxFiles)
	}
	files, lowerCaseNames := map[string]*zip.File{}, map[string]bool{}
	var size uint64
	for _, file := range archive.File {
		name := cleanPath(file.Name)
		size += min(file.UncompressedSize64, maxUnpackedSize+1)
		switch mode := file.Mode(); {
		case mode.IsDir() || strings.HasSuffix(file.Name, `\`): // A folder is made when its first file is unpacked.
		case !isPortable(name):
			return nil, fmt.Errorf("its file %q would not stay inside its folder on every system", file.Name)
		case mode.Type() == fs.ModeSymlink && strings.HasSuffix(path.Dir(name), "node_modules/.bin"):
			// These links are skipped, because they are for npm's scripts, which a bundle never runs.
		case !mode.IsRegular():
			return nil, fmt.Errorf("%q in it is a link or a special file", file.Name)
		case lowerCaseNames[strings.ToLower(name)]:
			return nil, fmt.Errorf("it has two files called %q, if letter case is ignored", file.Name)
		case size > maxUnpackedSize:
			return nil, fmt.Errorf("it unpacks to more than %d MiB", maxUnpackedSize>>20)
		default:
			files[name], lowerCaseNames[strings.ToLower(name)] = file, true
		}
	}
	for name := range files {
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			if lowerCaseNames[strings.ToLower(folder)] {
				return nil, fmt.Errorf("it has both a file and a folder called %q, if letter case is ignored", folder)
			}
		}
	}
	return files, nil
}

// cleanPath is like [path.Clean], but also accepts the backslashes that Windows tools write.
func cleanPath(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

// isPortable reports whether a cleaned path names an ordinary file below a folder on every system.
func isPortable(name string) bool {
	return name != "." && fs.ValidPath(name) && !strings.ContainsAny(name, ":\x00") &&
		!slices.ContainsFunc(strings.Split(name, "/"), stack.IsDeviceName)
}

func readManifest(data []byte) ([]byte, error) {
	files, err := listFiles(data)
	if err != nil {
		return nil, err
	}
	file := files[manifestName]
	if file == nil || file.UncompressedSize64 > maxManifestSize {
		return nil, fmt.Errorf("it has no %s of at most %d MiB at its top", manifestName, maxManifestSize>>20)
	}
	content, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

// checkManifest fails unless the locked manifest, which decides what runs, is the bundle's own.
func checkManifest(data []byte, locked lock.Files) error {
	text, err := readManifest(data)
	if err == nil && lock.FileDigest(text) != lock.FileDigest(locked[manifestName]) {
		return remedy.With(errors.New("the locked "+manifestName+" is not the one in the bundle"),
			`Find out who changed it, then run "mcpm lock --upgrade"`)
	}
	return err
}

// Install unpacks the pinned bundle into dir.
func (s *Source) Install(
	ctx context.Context, pin lock.Pin, locked lock.Files, dir string, _ source.Progress,
) error {
	manifest, err := Locked(lock.Pinned{Pin: pin, Files: locked})
	if err != nil {
		return err
	}
	systems := manifest.Compatibility.Platforms
	if len(systems) > 0 && !slices.Contains(systems, platform(runtime.GOOS)) {
		return remedy.With(fmt.Errorf("the bundle %q runs only on %q", manifest.Name, systems),
			`Give its server "enabled = var.NAME", and switch it off in %s`, stack.LocalFileName)
	}
	data, err := s.load(ctx, pin)
	if err == nil {
		err = checkManifest(data, locked)
	}
	if err != nil {
		return err
	}
	files, _ := listFiles(data) // checkManifest has listed them.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// The program is always made executable, because a bundle that was packed on Windows marks nothing so.
	program, _ := manifest.program(runtime.GOOS) // The plan has reported any error.
	for name, file := range files {
		if err := errors.Join(ctx.Err(), unpackFile(root, name, file, name == program.Entry)); err != nil {
			return fmt.Errorf("cannot unpack %q from the bundle: %w", name, err)
		}
	}
	if program.Runtime == "node" && files["package.json"] == nil {
		// An empty package.json keeps Node from taking its settings from one in a folder above the bundle.
		return root.WriteFile("package.json", []byte("{}\n"), 0o644)
	}
	return nil
}

func unpackFile(root *os.Root, name string, file *zip.File, isProgram bool) error {
	mode := fs.FileMode(0o644)
	if isProgram || file.Mode()&0o100 != 0 {
		mode = 0o755
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, io.LimitReader(content, maxUnpackedSize))
	return errors.Join(err, out.Close())
}
