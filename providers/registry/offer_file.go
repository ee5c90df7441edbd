package registry

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"mcpm/spec/printable"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// FileName is the name of the file in a server's lock folder that holds its [Offer].
const FileName = "server.json"

const (
	formatVersion = 1
	maxFileSize   = 256 << 10
)

// offerFile is the content of [FileName]. Identifier and PackageVersion are the stored form of [Offer.Package].
type offerFile struct {
	FormatVersion int `json:"format_version"`
	Offer
	Identifier     string `json:"package,omitempty"`
	PackageVersion string `json:"package_version,omitempty"`
}

// Bytes returns the offer as it is stored in the lock. Equal offers have equal bytes.
func (o Offer) Bytes() []byte {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	// Encoding strings, booleans and lists of them cannot fail.
	_ = encoder.Encode(offerFile{formatVersion, o, o.Package.Source.Name, o.Package.Version})
	return printable.JSON(encoded.Bytes())
}

// ParseOffer reads an offer from the lock. It accepts only the exact form that [Offer.Bytes] writes.
func ParseOffer(data []byte) (Offer, error) {
	// The limit is doubled to allow for CRLF line endings.
	if len(data) > 2*maxFileSize {
		return Offer{}, invalidFileError(errors.New("it is too large"))
	}
	var file offerFile
	err := json.Unmarshal(data, &file)
	if file.FormatVersion > formatVersion {
		return Offer{}, remedy.With(
			fmt.Errorf("%s has format %d, and this mcpm reads up to %d", FileName, file.FormatVersion, formatVersion),
			"Upgrade mcpm")
	}
	if err != nil {
		return Offer{}, invalidFileError(err)
	}
	offer := file.Offer
	if offer.Kind != KindRemote {
		offer.Package = stack.Package{
			Source: stack.Source{Kind: offer.Kind, Name: file.Identifier}, Version: file.PackageVersion,
		}
	}
	// The comparison rules out unknown, repeated and misspelt keys, which could make a reviewer and mcpm read the
	// file differently. Git may have converted the line endings.
	if !bytes.Equal(offer.Bytes(), bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) {
		return Offer{}, invalidFileError(errors.New("it is not as mcpm writes it"))
	}
	if err := offer.check(); err != nil {
		return Offer{}, invalidFileError(err)
	}
	return offer, nil
}

func invalidFileError(cause error) error {
	return remedy.With(fmt.Errorf("%s cannot be used: %w", FileName, cause),
		"Restore it from git, or run \"mcpm lock --upgrade\" to pin the server anew")
}
