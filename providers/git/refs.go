package git

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"mcpm/providers/source"
	"mcpm/spec/lazy"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

const (
	defaultBranch = "HEAD"
	shortLength   = 12
)

var (
	commitPattern = lazy.Regexp(`^[0-9a-f]{40}$`)
	refPattern    = lazy.Regexp(`^\w[\w.+/-]*$`)
	// addressPattern matches a URL, and the form USER@HOST:PATH of ssh. No part may start with a dash, so git cannot
	// mistake one for an option.
	addressPattern = lazy.Regexp(
		`^(?:(?:https?://|ssh://(?:\w[\w.-]*@)?)\w[\w.-]*(?::\d+)?/|\w[\w.-]*@\w[\w.-]*:)[\w~][\w.~%+/-]*$`)
)

// CheckPackage validates a git source and its version. It does no I/O.
func CheckPackage(want stack.Package) error {
	address := want.Source.Name
	if !addressPattern().MatchString(address) || strings.Contains(address, "..") {
		return source.Diagnosticf("Write git:https://HOST/PATH or git:ssh://git@HOST/PATH, with no password and no query")
	}
	if parsed, err := url.Parse(address); err == nil && parsed.Scheme == "http" {
		if ip, _ := netip.ParseAddr(parsed.Hostname()); !ip.IsLoopback() && parsed.Hostname() != "localhost" {
			return source.Diagnosticf("Write https://, because anyone on the network can change what http:// delivers")
		}
	}
	if want.Version != "" && !refPattern().MatchString(want.Version) && !isRange(want.Version) {
		return source.Diagnosticf(`Its version is a tag, a branch, a whole commit id, or a range of tags such as "^1.2"`)
	}
	return nil
}

// IsCommit reports whether text is a whole commit id.
func IsCommit(text string) bool { return commitPattern().MatchString(text) }

// parseRelease returns the version of a tag such as v1.2.3. Such a tag must never move, whereas any other ref may.
func parseRelease(tag string) (*semver.Version, bool) {
	version, err := semver.StrictNewVersion(strings.TrimPrefix(tag, "v"))
	return version, err == nil
}

func isRange(text string) bool {
	_, err := semver.NewConstraint(text)
	return err == nil && !refPattern().MatchString(text)
}

func inRange(versions, tag string) bool {
	constraint, err := semver.NewConstraint(versions)
	version, isRelease := parseRelease(tag)
	return err == nil && isRelease && constraint.Check(version)
}

// pinOf returns the pin of a commit. ref is the tag or branch that led to it, or "" if the stack names the commit
// itself.
func pinOf(from stack.Source, ref, commit string) lock.Pin {
	pin := lock.Pin{Source: from.String(), Version: commit[:shortLength], Digest: commit}
	if _, isRelease := parseRelease(ref); isRelease {
		pin.Version = ref
	} else if ref != "" {
		pin.Version, pin.Tag = ref+"@"+pin.Version, ref
	}
	return pin
}

// refOf returns the ref by which a pin was found, or "".
func refOf(pin lock.Pin) string {
	if _, isRelease := parseRelease(pin.Version); isRelease {
		return pin.Version
	}
	return pin.Tag
}

// Fits reports whether a well-formed pin still satisfies want.
func Fits(want stack.Package, pin lock.Pin) bool {
	ref := refOf(pin)
	switch {
	case pin.Source != want.Source.String() || !IsCommit(pin.Digest) ||
		pin.Version != pinOf(want.Source, ref, pin.Digest).Version:
		return false
	case IsCommit(want.Version):
		return pin.Digest == want.Version && ref == ""
	case isRange(want.Version):
		return inRange(want.Version, ref)
	}
	return ref == cmp.Or(want.Version, defaultBranch)
}

// refs maps the full name of each branch and tag to its commit.
type refs map[string]string

// find returns the full name of a ref, or "". As in git, a tag wins over a branch.
func (r refs) find(name string) string {
	for _, full := range []string{"refs/tags/" + name, "refs/heads/" + name, name} {
		if r[full] != "" && (name != defaultBranch || full == name) {
			return full
		}
	}
	return ""
}

// newestTag returns the highest release in a range, or "".
func (r refs) newestTag(versions string) (newest string) {
	for _, full := range sorted.Keys(r) {
		tag, isTag := strings.CutPrefix(full, "refs/tags/")
		if isTag && inRange(versions, tag) &&
			(newest == "" || semver.MustParse(tag).GreaterThan(semver.MustParse(newest))) {
			newest = tag
		}
	}
	return newest
}

func (c *Client) listRefs(ctx context.Context, url string) (refs, error) {
	return c.refs.Get(url, func() (refs, error) {
		listed, err := c.runRemote(ctx, url, c.noRepository(), "ls-remote", "--", url,
			defaultBranch, "refs/heads/*", "refs/tags/*")
		found := refs{}
		for line := range strings.Lines(string(listed)) {
			// The commit of an annotated tag follows the tag's own id, and replaces it here.
			commit, name, _ := strings.Cut(strings.TrimSuffix(strings.TrimSpace(line), "^{}"), "\t")
			if IsCommit(commit) && refPattern().MatchString(name) {
				found[name] = commit
			}
		}
		return found, err
	})
}

// Choose returns the pin of the commit that a request names now, without a date.
func (c *Client) Choose(ctx context.Context, request source.Request) (lock.Pin, error) {
	want := request.Want
	if IsCommit(want.Version) {
		return pinOf(want.Source, "", want.Version), nil
	}
	listed, err := c.listRefs(ctx, want.Source.Name)
	if err != nil {
		return lock.Pin{}, err
	}
	ref := cmp.Or(want.Version, defaultBranch)
	if isRange(ref) {
		ref = listed.newestTag(ref)
	}
	if listed.find(ref) == "" {
		return lock.Pin{}, remedy.With(
			fmt.Errorf("%s has no tag or branch for %q", want.Source.Name, cmp.Or(want.Version, defaultBranch)),
			"Give a tag, a branch, a range of tags or all 40 digits of a commit as the version")
	}
	return pinOf(want.Source, ref, listed[listed.find(ref)]), nil
}

// PackageStatus reports whether a pin's release tag has moved, and whether its branch still contains its commit. A host
// also serves the commits of forks, so a commit that can be fetched need not be the project's own.
func (c *Client) PackageStatus(ctx context.Context, pin lock.Pin) (source.PackageStatus, error) {
	url, ref := addressOf(pin), refOf(pin)
	status := source.PackageStatus{Name: url, Version: pin.Version}
	if ref == "" {
		return status, nil
	}
	listed, err := c.listRefs(ctx, url)
	switch full := listed.find(ref); {
	case err != nil || listed[full] == pin.Digest: // There is nothing to report.
	case full == "":
		status.Gone = true
	case pin.Tag == "": // Only a ref that may move is kept in Tag, so this is a release's tag.
		status.Mismatch = &source.DigestError{Package: url + " " + ref, Locked: pin.Digest, Got: listed[full]}
	default:
		var history []string
		history, err = c.history(ctx, url, full, listed[full])
		status.Gone = !slices.Contains(history, pin.Digest)
	}
	return status, err
}

func addressOf(pin lock.Pin) string { return strings.TrimPrefix(pin.Source, stack.GitKind+":") }
