package oci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

const (
	requestTimeout = 2 * time.Minute

	acceptManifests = string(types.OCIImageIndex + "," + types.DockerManifestList + "," + types.OCIManifestSchema1 +
		"," + types.DockerManifestSchema2)
)

// route is the part of a registry's URL that selects manifests or blobs.
type route string

const (
	manifestsRoute route = "manifests"
	blobsRoute     route = "blobs"
)

// session is an authenticated connection for reading one repository.
type session struct {
	// name is the repository as the stack writes it.
	name       string
	repository name.Repository
	// transport is nil for a [cacheOnlySession].
	transport http.RoundTripper
}

// cacheOnlySession returns a session without a network. It returns errNotCached for anything that the cache lacks.
func cacheOnlySession(repositoryName string) *session { return &session{name: repositoryName} }

// open returns the session for a repository, and signs in to the registry on first use.
func (s *Source) open(ctx context.Context, repositoryName string) (*session, error) {
	if s.offline {
		return nil, fmt.Errorf("%w: asking for %s: %w", source.ErrUnavailable, repositoryName, source.ErrOffline)
	}
	if opened, ok := s.sessions.Load(repositoryName); ok {
		return opened.(*session), nil
	}
	repository, err := name.NewRepository(repositoryName)
	if err != nil {
		return nil, remedy.With(err, "Check the server's source")
	}
	network, err := s.network()
	if err != nil {
		return nil, err
	}
	credential, err := s.environ.credential(repository.Registry)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	opened := &session{name: repositoryName, repository: repository}
	opened.transport, err = transport.NewWithContext(ctx, repository.Registry, credential,
		newRestrictedTransport(network.Transport(), repository.Registry), []string{repository.Scope(transport.PullScope)})
	if err != nil {
		return nil, opened.unavailableError(err)
	}
	s.sessions.Store(repositoryName, opened)
	return opened, nil
}

// options returns the options that make the registry library use this session.
func (s *session) options(ctx context.Context) []remote.Option {
	return []remote.Option{remote.WithContext(ctx), remote.WithTransport(s.transport)}
}

// fetchByDigest returns the document with the given digest. It returns a [*source.DigestError] if the registry
// serves other bytes.
func (s *session) fetchByDigest(ctx context.Context, kind route, digest string, cached cache) ([]byte, error) {
	if !isDigest(digest) {
		return nil, s.unusableError(errors.New("it refers to a part by something other than a SHA-256 digest"))
	}
	if data, ok := cached.load(digest); ok {
		return data, nil
	}
	data, err := s.fetchUnverified(ctx, kind, digest)
	if err != nil {
		return nil, err
	}
	if got := digestOf(data); got != digest {
		return nil, &source.DigestError{Package: s.name, Locked: digest, Got: got}
	}
	cached.save(data)
	return data, nil
}

// fetchUnverified returns a document without checking its digest. It bypasses the registry library, whose error for
// a wrong digest cannot be distinguished from other errors.
func (s *session) fetchUnverified(ctx context.Context, kind route, tagOrDigest string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	body, err := s.request(ctx, kind, tagOrDigest)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, s.unavailableError(err)
	}
	return data, nil
}

func (s *session) request(ctx context.Context, kind route, tagOrDigest string) (io.ReadCloser, error) {
	if s.transport == nil {
		return nil, errNotCached
	}
	body, err := s.send(ctx, fmt.Sprintf("%s://%s/v2/%s/%s/%s",
		s.repository.Scheme(), s.repository.RegistryStr(), s.repository.RepositoryStr(), kind, tagOrDigest))
	if httpStatus(err) == http.StatusNotFound {
		return nil, remedy.With(fmt.Errorf("%s %s %w", s.name, tagOrDigest, errNotFound),
			"Check the server's source and version")
	}
	if err != nil {
		return nil, s.unavailableError(err)
	}
	return body, nil
}

func (s *session) send(ctx context.Context, address string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", acceptManifests)
	response, err := (&http.Client{Transport: s.transport}).Do(request)
	if err != nil {
		return nil, err
	}
	if err := transport.CheckError(response, http.StatusOK); err != nil {
		response.Body.Close()
		return nil, err
	}
	return response.Body, nil
}
