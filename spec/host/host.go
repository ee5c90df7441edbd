// Package host parses and matches the patterns for the hosts that a confined server may reach.
package host

import (
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Pattern is "*", "NAME", "*.NAME" or an IP address. All but the first may have a port.
type Pattern struct {
	// Name is a lowercase host name, or an IP address in canonical form without brackets.
	Name string
	// Port is zero if none is given. That means 80 and 443 or, for the name "*", every port.
	Port uint16
}

// Any is the name that matches every public host.
const Any = "*"

var errSyntax = errors.New(`write a host as "api.example.com", "*.example.com:443", ` +
	`"10.0.0.5:5432", "[::1]:8080" or "*", with no scheme or path`)

// Parse reads a pattern.
func Parse(text string) (Pattern, error) {
	pattern := Pattern{Name: text}
	if name, port, err := net.SplitHostPort(text); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return Pattern{}, errSyntax
		}
		pattern = Pattern{Name: name, Port: uint16(number)}
	}
	pattern.Name = strings.TrimSuffix(strings.ToLower(pattern.Name), ".")
	if address, err := netip.ParseAddr(strings.Trim(pattern.Name, "[]")); err == nil && address.Zone() == "" {
		pattern.Name = address.Unmap().String()
	} else if pattern.Name != Any && !isName(strings.TrimPrefix(pattern.Name, "*.")) {
		return Pattern{}, errSyntax
	}
	return pattern, nil
}

// isName reports whether name is a valid host name. The last label may not be all digits, because a resolver could
// read such a name as an address.
func isName(name string) bool {
	labels := strings.Split(name, ".")
	for _, label := range labels {
		if label == "" || len(label) > 63 || strings.Trim(label, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
			return false
		}
	}
	return len(name) <= 253 && strings.Trim(labels[len(labels)-1], "0123456789") != ""
}

func (p Pattern) String() string {
	if p.Port == 0 {
		return p.Name
	}
	return net.JoinHostPort(p.Name, strconv.Itoa(int(p.Port)))
}

// MarshalText returns the pattern as it is written in a stack.
func (p Pattern) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads a pattern as [Parse] does.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	*p, err = Parse(string(text))
	return err
}

// Wildcard reports whether the pattern matches more than one name.
func (p Pattern) Wildcard() bool { return strings.HasPrefix(p.Name, Any) }

// Local reports whether the pattern is an IP address or localhost. Only such a pattern can reach a private address.
func (p Pattern) Local() bool {
	_, err := netip.ParseAddr(p.Name)
	return err == nil || p.Name == "localhost"
}

// Ports lists the pattern's ports. Nil means every port.
func (p Pattern) Ports() []uint16 {
	switch {
	case p.Port != 0:
		return []uint16{p.Port}
	case p.Name == Any:
		return nil
	}
	return []uint16{80, 443}
}

// Matches reports whether the pattern allows a name, in the form of [Pattern.Name], at a port.
func (p Pattern) Matches(name string, port uint16) bool {
	if ports := p.Ports(); ports != nil && !slices.Contains(ports, port) {
		return false
	}
	suffix, wildcard := strings.CutPrefix(p.Name, Any)
	return name == p.Name || wildcard && strings.HasSuffix(name, suffix)
}

// Covers reports whether the pattern allows everything that other allows.
func (p Pattern) Covers(other Pattern) bool {
	if other.Ports() == nil {
		return p == other
	}
	return !slices.ContainsFunc(other.Ports(), func(port uint16) bool { return !p.Matches(other.Name, port) })
}
