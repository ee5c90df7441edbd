package pypi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"mcpm/providers/fetch"
	"mcpm/providers/pypi/pkglock"
	"mcpm/providers/source"
	"mcpm/spec/lock"
)

const (
	maxProvenanceSize = 4 << 20
	acceptProvenance  = "application/vnd.pypi.integrity.v1+json, application/json;q=0.5"
	// attestationVersion is the supported version of PEP 740's provenance and attestation objects.
	attestationVersion = 1
)

// SigstoreBundles fetches the attestations of each locked wheel of the server's own package, and returns them as
// Sigstore bundles. A release may have attestations for only some of its wheels.
func (s *Source) SigstoreBundles(ctx context.Context, pin lock.Pin, files lock.Files) ([][]byte, error) {
	_, root, err := pinnedTree(pin, files)
	if err != nil {
		return nil, err
	}
	listed, err := s.attestableWheels(ctx, root)
	if err != nil {
		return nil, provenanceUnavailableError(root, err)
	}
	bundles := make([][][]byte, len(listed))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for i, f := range listed {
		group.Go(func() (err error) {
			bundles[i], err = s.bundlesOf(ctx, f)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, provenanceUnavailableError(root, err)
	}
	return slices.Concat(bundles...), nil
}

func provenanceUnavailableError(root pkglock.Member, cause error) error {
	if !errors.Is(cause, source.ErrUnavailable) {
		cause = fmt.Errorf("%w: %w", source.ErrUnavailable, cause)
	}
	return fmt.Errorf("asking for the provenance of %s: %w", root, cause)
}

// attestableWheels returns the index's records of the locked wheels. It fails if the index cannot say which of them
// have provenance.
func (s *Source) attestableWheels(ctx context.Context, root pkglock.Member) (release, error) {
	project, err := s.project(ctx, root.Name)
	if err != nil {
		return nil, err
	}
	listed := project.release(root.Version).keepOnly(root.Wheels)
	switch {
	case len(listed) < len(root.Wheels):
		return nil, errors.New("the index no longer lists all its wheels")
	case !project.servesProvenance:
		return nil, errors.New("the index serves no provenance")
	}
	return listed, nil
}

func (s *Source) bundlesOf(ctx context.Context, f indexFile) ([][]byte, error) {
	if f.provenance == nil {
		return nil, nil
	}
	data, err := s.get(ctx, fetch.Request{URL: f.provenance.String(), Accept: acceptProvenance, Limit: maxProvenanceSize})
	if err != nil {
		return nil, err
	}
	return convertProvenance(data)
}

// attestation is a signed statement in the format of PEP 740. Its values are copied into a bundle still in base64.
type attestation struct {
	Version  int `json:"version"`
	Material struct {
		Certificate string            `json:"certificate"`
		LogEntries  []json.RawMessage `json:"transparency_entries"`
	} `json:"verification_material"`
	Envelope struct {
		Statement string `json:"statement"`
		Signature string `json:"signature"`
	} `json:"envelope"`
}

// convertProvenance returns a Sigstore bundle for each attestation. It ignores the publisher that the index names,
// because that field is not signed.
func convertProvenance(data []byte) ([][]byte, error) {
	var provenance struct {
		Version int `json:"version"`
		Groups  []struct {
			Attestations []attestation `json:"attestations"`
		} `json:"attestation_bundles"`
	}
	if err := json.Unmarshal(data, &provenance); err != nil {
		return nil, fmt.Errorf("the index's answer is malformed: %w", err)
	}
	var bundles [][]byte
	for _, group := range provenance.Groups {
		for _, a := range group.Attestations {
			if provenance.Version != attestationVersion || a.Version != attestationVersion {
				return nil, errors.New("the index's answer has a format that this mcpm does not know")
			}
			converted, err := json.Marshal(a.bundle())
			if err != nil {
				return nil, err
			}
			bundles = append(bundles, converted)
		}
	}
	if len(bundles) == 0 {
		return nil, errors.New("the index announces provenance but serves no attestation")
	}
	return bundles, nil
}

// bundle is a signed statement in version 0.3 of Sigstore's bundle format.
type bundle struct {
	MediaType string `json:"mediaType"`
	Material  struct {
		Certificate struct {
			RawBytes string `json:"rawBytes"`
		} `json:"certificate"`
		LogEntries []json.RawMessage `json:"tlogEntries"`
	} `json:"verificationMaterial"`
	Envelope struct {
		Payload     string `json:"payload"`
		PayloadType string `json:"payloadType"`
		Signatures  [1]struct {
			Sig string `json:"sig"`
		} `json:"signatures"`
	} `json:"dsseEnvelope"`
}

func (a attestation) bundle() bundle {
	b := bundle{MediaType: "application/vnd.dev.sigstore.bundle.v0.3+json"}
	b.Material.Certificate.RawBytes, b.Material.LogEntries = a.Material.Certificate, a.Material.LogEntries
	b.Envelope.Payload, b.Envelope.PayloadType = a.Envelope.Statement, "application/vnd.in-toto+json"
	b.Envelope.Signatures[0].Sig = a.Envelope.Signature
	return b
}
