package npm

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mcpm/providers/fetch"
	"mcpm/providers/source"
)

// signature is a registry's signature of a release. mcpm reads only which key made it.
type signature struct {
	KeyID string `json:"keyid"`
}

// publicKeyIDs identifies the keys with which the public npm registry signs every release. Most mirrors pass the
// signatures on.
var publicKeyIDs = []string{
	"SHA256:jl3bwswu80PjjokCgh0o2w5c2U4LhQAE57gj9cz1kzA",
	"SHA256:DhQ8wR5APBvFHLF/+Tc+AYvPOdTpcIDqOhxsBHRwC7U",
}

// origin is the registry's evidence of where a release comes from.
type origin struct {
	// listed is true if the registry lists the release, which it does not for a bundled or removed release. signed is
	// true if the release has any registry signature, and signedByNPM if it has the public registry's signature.
	listed, signed, signedByNPM bool
	// notFound is true if the registry has no package of that name. Such a package was never public, because the
	// public registry keeps the names of removed packages.
	notFound bool
}

// Private returns the packages whose names must not be sent to a public service. A package is private if its scope
// has its own registry and npm did not sign it, if the registry does not know it, if it was published directly to a
// mirror of the public registry, or if it is visible only after signing in.
func (s *Source) Private(ctx context.Context, packages []source.Package) ([]source.Package, error) {
	registries, err := s.connect(ctx)
	if err != nil {
		return nil, fetch.Unavailable(err)
	}
	origins, err := s.origins(ctx, packages)
	// A failed lookup is ignored if the user has a single registry and no credentials, so that advisories can still be
	// checked while that registry is down.
	if err != nil && (len(registries.addresses) > 1 || registries.anonymous != nil) {
		return nil, fetch.Unavailable(err)
	}
	defaultRegistry := registries.baseURL("")
	mirrorsNPM := slices.ContainsFunc(packages, func(p source.Package) bool {
		return registries.baseURL(p.Name) == defaultRegistry && origins[p].signedByNPM
	})
	var private []source.Package
	for _, p := range packages {
		evidence := origins[p]
		scope, _, _ := strings.Cut(p.Name, "/")
		hasOwnRegistry := registries.addresses[scope] != nil && !evidence.signedByNPM
		publishedToMirror := mirrorsNPM && evidence.listed && !evidence.signed
		isPrivate := evidence.notFound || hasOwnRegistry || publishedToMirror
		if !isPrivate && evidence.listed {
			isPrivate, err = registries.needsSignIn(ctx, p.Name, packages)
			if err != nil {
				return nil, fetch.Unavailable(err)
			}
		}
		if isPrivate {
			private = append(private, p)
		}
	}
	return private, nil
}

// origins looks up the origin of each package. It returns partial results together with an error.
func (s *Source) origins(ctx context.Context, packages []source.Package) (map[source.Package]origin, error) {
	found := make([]origin, len(packages))
	var group errgroup.Group
	group.SetLimit(parallelPackages)
	for i, p := range packages {
		// A package without a digest is bundled in another, so the registry has no release to look up.
		if p.Digest == "" {
			continue
		}
		group.Go(func() error {
			record, err := s.packument(ctx, p.Name)
			if err == nil && record.Versions[p.Version] != nil {
				signatures := record.Versions[p.Version].Dist.Signatures
				byNPM := slices.ContainsFunc(signatures, func(sig signature) bool {
					return slices.Contains(publicKeyIDs, sig.KeyID)
				})
				found[i] = origin{listed: true, signed: len(signatures) > 0, signedByNPM: byNPM}
			}
			if fetch.Status(err) == http.StatusNotFound {
				found[i].notFound = true
				return nil
			}
			return err
		})
	}
	err := group.Wait()
	origins := make(map[source.Package]origin, len(packages))
	for i, p := range packages {
		origins[p] = found[i]
	}
	return origins, err
}

// needsSignIn reports whether the registry hides a scoped package from anonymous users, although it serves them
// other packages. It uses an unscoped package in tree for the comparison.
func (r *registry) needsSignIn(ctx context.Context, name string, tree []source.Package) (bool, error) {
	if r.anonymous == nil || !strings.HasPrefix(name, "@") {
		return false, nil
	}
	status, err := r.anonymousStatus(ctx, name)
	if status == http.StatusOK || err != nil {
		return false, err
	}
	unscoped := slices.IndexFunc(tree, func(p source.Package) bool {
		return p.Digest != "" && !strings.HasPrefix(p.Name, "@")
	})
	if unscoped < 0 {
		// Without a package to compare, the status decides. The public registry answers 404 for a private package, whereas
		// a mirror that always needs a sign-in answers 401 or 403.
		return status == http.StatusNotFound, nil
	}
	status, err = r.anonymousStatus(ctx, tree[unscoped].Name)
	return status == http.StatusOK, err
}

// anonymousStatus returns the HTTP status with which the registry serves or refuses a package to an anonymous user.
func (r *registry) anonymousStatus(ctx context.Context, name string) (int, error) {
	return r.anonymousStatuses.Get(name, func() (int, error) {
		const abbreviated = "application/vnd.npm.install-v1+json"
		_, err := r.anonymous.Bytes(ctx, fetch.Request{
			URL: r.packumentURL(name), Accept: abbreviated, Limit: maxPackumentSize,
		})
		status := fetch.Status(err)
		if slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, status) {
			return status, nil
		}
		return http.StatusOK, err
	})
}
