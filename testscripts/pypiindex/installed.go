package pypiindex

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"fmt"
	"net/textproto"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

var (
	requirementName = regexp.MustCompile(`^[\w.-]+`)
	consoleScript   = regexp.MustCompile(`(?m)^([\w.-]+) *= *(\S+)`)
)

// PublishInstalled packs each distribution in a site-packages folder into a wheel, and publishes it. This makes real
// packages from another package manager available to uv. The wheels work only with the Python of that folder, and
// lack the requirements that are not installed there, such as those for other systems.
func (x *Index) PublishInstalled(sitePackages string, released time.Time) error {
	folders, err := filepath.Glob(filepath.Join(sitePackages, "*.dist-info"))
	if err != nil {
		return err
	}
	installed := map[string]bool{}
	for _, folder := range folders {
		name, _, _ := strings.Cut(filepath.Base(folder), "-")
		installed[normalize(name)] = true
	}
	for _, folder := range folders {
		release, err := readInstalled(folder, installed)
		if err != nil {
			return fmt.Errorf("reading %s: %w", folder, err)
		}
		release.Released = released
		if err := x.Publish(release); err != nil {
			return err
		}
	}
	return nil
}

// readInstalled reads the distribution that a .dist-info folder describes.
func readInstalled(folder string, installed map[string]bool) (Release, error) {
	metadata, err := os.ReadFile(filepath.Join(folder, "METADATA"))
	if err != nil {
		return Release{}, err
	}
	fields, err := textproto.NewReader(bufio.NewReader(bytes.NewReader(append(metadata, "\n\n"...)))).ReadMIMEHeader()
	if err != nil {
		return Release{}, err
	}
	release := Release{
		Name: fields.Get("Name"), Version: fields.Get("Version"), Summary: fields.Get("Summary"),
		Extras: fields.Values("Provides-Extra"), Scripts: map[string]string{},
	}
	for _, requirement := range fields.Values("Requires-Dist") {
		if installed[normalize(requirementName.FindString(requirement))] {
			release.Requires = append(release.Requires, requirement)
		}
	}
	entryPoints, _ := os.ReadFile(filepath.Join(folder, "entry_points.txt")) // Most distributions have none.
	_, scripts, _ := strings.Cut(string(entryPoints), "[console_scripts]")
	scripts, _, _ = strings.Cut(scripts, "\n[")
	for _, match := range consoleScript.FindAllStringSubmatch(scripts, -1) {
		release.Scripts[match[1]] = match[2]
	}
	release.Files, err = installedFiles(folder)
	return release, err
}

// installedFiles reads a distribution's files, except for its metadata and those that the installer generated.
func installedFiles(folder string) (map[string][]byte, error) {
	record, err := os.ReadFile(filepath.Join(folder, "RECORD"))
	if err != nil {
		return nil, err
	}
	entries, err := csv.NewReader(bytes.NewReader(record)).ReadAll()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, entry := range entries {
		name := entry[0]
		if !filepath.IsLocal(name) || path.Ext(name) == ".pyc" || strings.Contains(name, ".dist-info/") {
			continue
		}
		files[name], err = os.ReadFile(filepath.Join(filepath.Dir(folder), name))
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
