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

type signature struct {
	KeyID string `json:"keyid"`
}

// publicKeyIDs name the keys with which npm's own registry signs every release. Mirrors mostly pass the signatures on.
var publicKeyIDs = []string{
	"SHA256:jl3bwswu80PjjokCgh0o2w5c2U4LhQAE57gj9cz1kzA",
	"SHA256:DhQ8wR5APBvFHLF/+Tc+AYvPOdTpcIDqOhxsBHRwC7U",
}

// origin is what a registry shows of where a release comes from.
type origin struct {
	// listed is false for a release that is bundled, or gone.
	listed, signed, signedByNPM bool
	// unknown says that the registry has no package of that name. npm keeps the name of one that it has pulled.
	unknown bool
}

// Private returns the packages whose scope has a registry setting, those that the registry does not know, those
// that were published to a registry which otherwise mirrors npm's, and those that only a signed-in user can see.
func (s *Source) Private(ctx context.Context, packages []source.Package) ([]source.Package, error) {
	r, err := s.connect(ctx)
	if err != nil {
		return nil, fetch.Unavailable(err)
	}
	origins, err := s.origins(ctx, packages)
	// With one registry and no sign-in, an outage of that registry need not hide the advisories.
	if err != nil && (len(r.addresses) > 1 || r.anonymous != nil) {
		return nil, fetch.Unavailable(err)
	}
	usual := r.base("")
	mirrorsNPM := slices.ContainsFunc(packages, func(p source.Package) bool {
		return r.base(p.Name) == usual && origins[p].signedByNPM
	})
	var private []source.Package
	for _, p := range packages {
		from := origins[p]
		scope, _, _ := strings.Cut(p.Name, "/")
		isPrivate := from.unknown || r.addresses[scope] != nil && !from.signedByNPM ||
			mirrorsNPM && from.listed && !from.signed
		if !isPrivate && from.listed {
			isPrivate, err = r.needsSignIn(ctx, p.Name, packages)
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

// origins returns what it has learnt even when it fails.
func (s *Source) origins(ctx context.Context, packages []source.Package) (map[source.Package]origin, error) {
	found := make([]origin, len(packages))
	var group errgroup.Group
	group.SetLimit(parallelPackages)
	for i, p := range packages {
		if p.Digest == "" {
			continue
		}
		group.Go(func() error {
			record, err := s.packument(ctx, p.Name)
			if err == nil && record.Versions[p.Version] != nil {
				signatures := record.Versions[p.Version].Dist.Signatures
				byNPM := slices.ContainsFunc(signatures, func(one signature) bool {
					return slices.Contains(publicKeyIDs, one.KeyID)
				})
				found[i] = origin{listed: true, signed: len(signatures) > 0, signedByNPM: byNPM}
			}
			if fetch.Status(err) == http.StatusNotFound {
				found[i].unknown = true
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

// needsSignIn reports whether the registry keeps a scoped package from strangers, though it shows them others.
func (r *registry) needsSignIn(ctx context.Context, name string, tree []source.Package) (bool, error) {
	if r.anonymous == nil || !strings.HasPrefix(name, "@") {
		return false, nil
	}
	refusal, err := r.refusalOfStrangers(ctx, name)
	if refusal == 0 || err != nil {
		return false, err
	}
	unscoped := slices.IndexFunc(tree, func(p source.Package) bool {
		return p.Digest != "" && !strings.HasPrefix(p.Name, "@")
	})
	if unscoped < 0 {
		// This is how npm's own registry answers. A mirror behind a sign-in asks for one.
		return refusal == http.StatusNotFound, nil
	}
	refusal, err = r.refusalOfStrangers(ctx, tree[unscoped].Name)
	return refusal == 0, err
}

// refusalOfStrangers returns the status with which a package is refused without a credential, or 0 if it is served.
func (r *registry) refusalOfStrangers(ctx context.Context, name string) (int, error) {
	return r.refusals.Get(name, func() (int, error) {
		const abbreviated = "application/vnd.npm.install-v1+json"
		_, err := r.anonymous.Bytes(ctx, fetch.Request{
			URL: r.packumentURL(name), Accept: abbreviated, Limit: maxPackumentSize,
		})
		status := fetch.Status(err)
		if slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, status) {
			return status, nil
		}
		return 0, err
	})
}
