package registry

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"mcpm/providers/oci"
	"mcpm/spec/stack"
)

// maxValueLength limits how large a template with many variables can become.
const maxValueLength = 4096

// check validates an offer, whether it comes from a registry or from a lock.
func (o Offer) check() error {
	if !isName(o.Name) || !isVersion(o.Version) {
		return errors.New("it has no valid name and version")
	}
	if len(o.Bytes()) > maxFileSize {
		return errors.New("it is too large")
	}
	for _, parameter := range o.parameters() {
		if err := parameter.check(); err != nil {
			return err
		}
	}
	if o.Kind == KindRemote {
		return o.checkRemote()
	}
	if o.Kind == KindBundle {
		return o.checkBundle()
	}
	return o.checkPackage()
}

func (o Offer) checkBundle() error {
	sum, isDigest := strings.CutPrefix(o.Package.Version, "sha256:")
	switch {
	case len(o.parameters())+len(o.Ignored) > 0 || o.Program != "":
		return fmt.Errorf("its fields do not match the kind %q", o.Kind)
	case !isSafeURL(o.Package.Source.Name):
		return errors.New("its bundle has no plain https address")
	case !isDigest || len(sum) != 2*sha256.Size || !consistsOf(sum, digits+"abcdef"):
		return errors.New("its bundle has no fileSha256")
	}
	return nil
}

func (o Offer) checkPackage() error {
	name, version := o.Package.Source.Name, o.Package.Version
	if o.Kind == KindPyPI {
		// The extras are checked with the rest of the name when the package is resolved.
		name = strings.NewReplacer("[", "", ",", "", "]", "").Replace(name)
	}
	switch {
	case !isPackageKind(o.Kind) || o.Remote != nil:
		return fmt.Errorf("its fields do not match the kind %q", o.Kind)
	case !consistsOf(name, letters+digits+"@/:._~-") || strings.Contains(name, "//") || name[0] == '-':
		return fmt.Errorf("its %s package has no valid name", o.Kind)
	case o.Program != "" && !isProgramName(o.Program):
		return errors.New("its program has no valid name")
	case version != "" && !isVersion(version):
		return fmt.Errorf("its %s package has no valid version", o.Kind)
	case o.Kind == KindOCI && oci.CheckPackage(o.Package) != nil:
		return errors.New("its image is not named in full, with a registry's host and a valid tag")
	}
	for _, variable := range o.Environment {
		if !isEnvName(variable.Name) || variable.Repeated {
			return fmt.Errorf("%q cannot be an environment variable", variable.Name)
		}
	}
	return nil
}

func (o Offer) checkRemote() error {
	remote := o.Remote
	switch {
	case remote == nil || len(o.Arguments)+len(o.Environment)+len(o.Ignored) > 0:
		return fmt.Errorf("its fields do not match the kind %q", o.Kind)
	case remote.Transport != stack.TransportHTTP && remote.Transport != stack.TransportSSE:
		return fmt.Errorf("mcpm does not know the transport %q", remote.Transport)
	case !isWord(remote.URL.Value) || !remote.URL.Required || remote.URL.Repeated,
		len(remote.URL.Variables) == 0 && !isSafeURL(remote.URL.Value):
		return errors.New("its remote has no plain https address")
	}
	seen := map[string]bool{}
	for _, header := range remote.Headers {
		name := strings.ToLower(header.Name)
		if !httpguts.ValidHeaderFieldName(name) || seen[name] || header.Repeated {
			return fmt.Errorf("its header %q is invalid or repeated", header.Name)
		}
		seen[name] = true
	}
	return nil
}

func (p Parameter) check() error {
	if p.Flag != "" && (!isWord(p.Flag) || p.Flag[0] != '-') {
		return fmt.Errorf("%q cannot be a flag", p.Flag)
	}
	unusable := func(text string) bool { return len(text) > maxValueLength || strings.ContainsRune(text, 0) }
	for _, field := range append([]Field{p.Field}, p.Variables...) {
		switch {
		case !isPrintable(field.Name) || len(field.Name) > maxNameLength || field.Name == "" && field.Value == "":
			return errors.New("one of its inputs has no valid name")
		case slices.ContainsFunc(append([]string{field.Value, field.Default}, field.Choices...), unusable):
			return fmt.Errorf("a value for %q is too long or holds a NUL", field.Name)
		}
	}
	return nil
}

// isSafeURL reports whether text is an https URL, or an http URL on this machine, with no user or password.
func isSafeURL(text string) bool {
	address, err := url.Parse(text)
	return err == nil && isWord(text) && address.User == nil && isSecure(address)
}

// isSecure reports whether requests to address are safe from being read or changed on the network.
func isSecure(address *url.URL) bool {
	host := address.Hostname()
	ip, err := netip.ParseAddr(host)
	isLoopback := strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
	return address.Scheme == "https" && host != "" || address.Scheme == "http" && isLoopback
}
