package pypi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/fetch"
	"mcpm/providers/pypi/uvconfig"
	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

const (
	maxPageSize = 128 << 20
	acceptPage  = jsonPageType + ", application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1"
	// jsonPageType is the media type that PEP 691 defines for a project page in JSON.
	jsonPageType = "application/vnd.pypi.simple.v1+json"
)

var errNoProject = errors.New("no index has a package")

// indexes holds the user's package indexes and the client that reaches them.
type indexes struct {
	client *fetch.Client
	// addresses is in search order.
	addresses []indexAddress
}

// indexAddress is the URL of an index, without credentials.
type indexAddress struct {
	*url.URL
	// lacksProject holds the HTTP statuses with which the index says that it does not have a project.
	lacksProject []int
}

// connect returns the user's indexes, and reads uv's settings on first use. It makes no request.
func (s *Source) connect(ctx context.Context) (*indexes, error) {
	return s.indexes.Get("", func() (*indexes, error) {
		settings, err := uvconfig.Read(s.environ)
		if err != nil {
			return nil, err
		}
		options := fetch.Options{
			Proxy: settings.Proxy(s.environ), CacheDir: filepath.Join(s.cacheDir, "pages"), Offline: s.offline,
		}
		options.OnlyCAs, err = uvconfig.CertificateAuthorities(s.environ)
		if err != nil {
			return nil, err
		}
		configured := new(indexes)
		for _, index := range settings.SearchOrder(s.environ) {
			address, err := s.addressOf(ctx, index)
			if err != nil {
				return nil, err
			}
			logins, err := uvconfig.Credentials(s.environ, index.Name, address)
			if err != nil {
				return nil, err
			}
			address.User = nil
			lacksProject := append([]int{http.StatusNotFound, http.StatusGone}, index.IgnoredStatuses()...)
			configured.addresses = append(configured.addresses, indexAddress{address, lacksProject})
			options.Credentials = append(options.Credentials, logins...)
		}
		configured.client, err = fetch.New(options)
		return configured, err
	})
}

// addressOf returns an index's parsed URL. An index without a URL stands for uv's built-in default.
func (s *Source) addressOf(ctx context.Context, index uvconfig.Index) (address *url.URL, err error) {
	if index.URL == "" {
		index.URL, err = s.builtInIndex(ctx)
		if err != nil {
			return nil, fmt.Errorf("%w: no package index is configured, and %w", source.ErrUnavailable, err)
		}
	}
	address, err = url.Parse(index.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		// The error omits the URL, because a password cannot be found and removed in a malformed URL.
		return nil, remedy.With(errors.New("an index in uv's settings is not an http or https URL"),
			"Check the UV_ variables and your uv.toml")
	}
	return address, nil
}

// builtInIndex returns the index that uv uses when none is configured. It reads the URL from uv's help text.
func (s *Source) builtInIndex(ctx context.Context) (string, error) {
	help, err := scratchDir{dir: os.TempDir(), environ: s.environ.WithoutSettings()}.uv(ctx, "pip", "compile", "--help")
	if err != nil {
		return "", err
	}
	_, option, _ := strings.Cut(string(help), "--default-index <")
	option, _, _ = strings.Cut(option, "--")
	_, afterScheme, _ := strings.Cut(option, "<https://")
	address, _, found := strings.Cut(afterScheme, ">")
	if !found {
		return "", remedy.With(errors.New("this uv does not name its default index"), "Upgrade uv, or set UV_DEFAULT_INDEX")
	}
	return "https://" + address, nil
}

// project returns a Python package's page from the first index that has the name. Later indexes cannot add releases, so
// a public package cannot impersonate a private package.
func (s *Source) project(ctx context.Context, name string) (*project, error) {
	return s.projects.Get(name, func() (*project, error) {
		configured, err := s.connect(ctx)
		if err != nil {
			return nil, err
		}
		var offlineErr error
		for i, index := range configured.addresses {
			page, address, err := configured.client.Page(ctx, fetch.Request{
				URL: index.JoinPath(name + "/").String(), Accept: acceptPage, Limit: maxPageSize, MaxAge: fetch.Revalidate,
			})
			switch {
			case err == nil:
				found, err := parseProject(name, address, page)
				if err == nil {
					found.fromExtraIndex = i < len(configured.addresses)-1
				}
				return found, err
			case errors.Is(err, source.ErrOffline):
				offlineErr = err
			case !slices.Contains(index.lacksProject, fetch.Status(err)):
				return nil, explainAccessError(err)
			}
		}
		return nil, cmp.Or(offlineErr, remedy.With(fmt.Errorf("%w named %s", errNoProject, name),
			"Check the name, and the indexes in uv's settings"))
	})
}

// get fetches a small file that a project's page links to.
func (s *Source) get(ctx context.Context, request fetch.Request) ([]byte, error) {
	configured, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	request.MaxAge = fetch.Revalidate
	data, err := configured.client.Bytes(ctx, request)
	return data, explainAccessError(err)
}

// explainAccessError adds advice about logins to a 401 or 403 error, and returns any other error unchanged.
func explainAccessError(err error) error {
	advice := "Give a login for the index in its URL, in UV_INDEX_<NAME>_USERNAME and _PASSWORD, or in ~/.netrc"
	switch fetch.Status(err) {
	case http.StatusForbidden:
		advice += ". If the index answers like this for a package that it lacks, set its ignore-error-codes in uv.toml"
		fallthrough
	case http.StatusUnauthorized:
		return remedy.With(fmt.Errorf("%w: %w", source.ErrUnavailable, err), "%s", advice)
	}
	return err
}
