package source

import (
	"context"
	"errors"
	"time"

	"mcpm/spec/lock"
)

// EvidenceSource asks a source's registry for the facts that mcpm uses to judge a locked tree: whether its packages
// are still listed, and who built them.
type EvidenceSource interface {
	// Ecosystem is the source's name in OSV, or "" if OSV does not cover it.
	Ecosystem() string

	// Private returns the packages that are not public, whose names must not be sent to a public service. A public
	// package that comes through a mirror is still public.
	Private(ctx context.Context, packages []Package) ([]Package, error)

	// PackageStatuses asks the registry about each package in the tree, in the order of [Source.Packages]. It omits
	// bundled packages, which a registry does not list.
	PackageStatuses(ctx context.Context, pin lock.Pin, files lock.Files) ([]PackageStatus, error)

	// Subjects lists the files of the server's own package, as a signed statement must name them. It uses no network.
	Subjects(pin lock.Pin, files lock.Files) ([]Subject, error)

	// SigstoreBundles fetches the Sigstore bundles, the signed statements that say who built the server's own package. No
	// bundles and no error means that the registry serves provenance but has none for this release. If that cannot be
	// determined, the error wraps [ErrUnavailable]. An image's signature in another format is returned as a
	// [SignatureLayer] in JSON.
	SigstoreBundles(ctx context.Context, pin lock.Pin, files lock.Files) ([][]byte, error)
}

// PackageStatus is a registry's current record of one locked package.
type PackageStatus struct {
	Name    string
	Version string
	// Gone is true if the registry no longer has this version.
	Gone bool
	// Mismatch is set if the registry's digest differs from the locked digest.
	Mismatch *DigestError
	// Differs describes how the registry's record differs from the lock, such as "other dependencies". It is empty if
	// they agree.
	Differs string
	// Released is zero if the registry does not say.
	Released time.Time
	// Withdrawn is "deprecated", "yanked" or empty. Notice is the publisher's explanation.
	Withdrawn, Notice string
	// ServerName is the MCP registry name that the package declares, and Description is its description. Both are set
	// only for the server's own package.
	ServerName, Description string
}

// Subject is one file that provenance must cover.
type Subject struct {
	// Names holds each name that a statement may give the file.
	Names []string
	// Algorithm is "sha256" or "sha512", and Digest the raw hash.
	Algorithm string
	Digest    []byte
	// IsImage is true for a container image, which has no Names. An image keeps its signatures when it is copied to
	// another name, and anyone who can push to its repository can add more of them.
	IsImage bool
}

// SignatureLayer is a signature of an image in another format than a Sigstore bundle, such as the format that cosign
// wrote before version 3. It is a layer of a manifest, whose annotations hold the certificate and the log entry.
type SignatureLayer struct {
	LayerType   string            `json:"layerType"`
	Content     []byte            `json:"content,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// These are the types of cosign's layers, and the annotation that holds the signature of a [SimpleSigningLayer].
const (
	SimpleSigningLayer  = "application/vnd.dev.cosign.simplesigning.v1+json"
	EnvelopeLayer       = "application/vnd.dsse.envelope.v1+json"
	SignatureAnnotation = "dev.cosignproject.cosign/signature"
)

// ErrUnavailable is wrapped by the error for a service that could not be reached or gave no usable answer. Such an
// error says nothing about a package.
var ErrUnavailable = errors.New("the service is unavailable")
