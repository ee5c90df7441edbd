package tgz

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/source"
)

const maxPackageJSONSize = 4 << 20

// CheckIdentity checks the name and version in the unpacked package.json. Without the check, a lock could show a
// reviewer one package and hold the digest of another.
func CheckIdentity(folder *os.Root, p source.Package) error {
	file, err := folder.Open("package.json")
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxPackageJSONSize+1))
	if err != nil {
		return err
	}
	if len(data) > maxPackageJSONSize {
		return fmt.Errorf("its package.json is larger than %d MiB, the most that mcpm reads", maxPackageJSONSize>>20)
	}
	// A map is used because decoding into a struct would accept "Name" for "name", which Node does not.
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &fields); err != nil {
		return fmt.Errorf("its package.json is not valid: %w", err)
	}
	// A field that is missing or not a string stays empty, and so fails the comparison.
	var name, version string
	_, _ = json.Unmarshal(fields["name"], &name), json.Unmarshal(fields["version"], &version)
	if name != p.Name || pkgspec.PlainVersion(version) != pkgspec.PlainVersion(p.Version) {
		return fmt.Errorf("its package.json says that it is %.200q", name+"@"+version)
	}
	return nil
}
