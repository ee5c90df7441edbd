package source

import (
	"context"
	"errors"
	"time"

	"mcpm/spec/lock"
)

// EvidenceSource is what a source's registry can testify about a locked tree.
type EvidenceSource interface {
	// Ecosystem is the source's name in OSV, or "" if OSV does not cover it.
	Ecosystem() string

	// Private returns those of the packages that the public cannot get, and whose names
	// must therefore go to no public service. What a mirror passes on is public.
	Private(ctx context.Context, packages []Package) ([]Package, error)

	// Listings asks the registry about each package of the tree, in the order
	// of [Source.Packages]. Bundled packages, which have no listing, are left out.
	Listings(ctx context.Context, pin lock.Pin, files lock.Files) ([]Listing, error)

	// Subjects lists the files of the top package, as a signed statement must
	// name them. It uses no network.
	Subjects(pin lock.Pin, files lock.Files) ([]Subject, error)

	// Bundles fetches the Sigstore bundles that say who built the top package.
	// None and no error means that the registry serves provenance and has none
	// for this release; if that cannot be told, the error wraps [ErrUnavailable].
	Bundles(ctx context.Context, pin lock.Pin, files lock.Files) ([][]byte, error)
}

// Listing is what a registry says today about one locked package.
type Listing struct {
	Name    string
	Version string
	// Gone says that the registry no longer has this version.
	Gone bool
	// Mismatch is set if the registry announces other bytes than the locked ones.
	Mismatch *DigestError
	// Differs names what the registry says the package has, and the lock does not, such as "other dependencies".
	Differs string
	// Released is zero if the registry does not say.
	Released time.Time
	// Withdrawn is "deprecated" or "yanked" if it is, and Notice the publisher's words about it.
	Withdrawn, Notice string
	// ServerName is the name in the MCP registry that the package claims for
	// itself, and Description its own; only the top package has them.
	ServerName, Description string
}

// Subject is one file that provenance must cover.
type Subject struct {
	// Names holds each name that a statement may give the file.
	Names []string
	// Algorithm is "sha256" or "sha512", and Digest the raw hash.
	Algorithm string
	Digest    []byte
}

// ErrUnavailable is wrapped by the errors of a service that could not be asked,
// or would not say. It proves nothing about a package, either way.
var ErrUnavailable = errors.New("the service is unavailable")
