package profile

import (
	"net"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"mcpm/spec/host"
	"mcpm/spec/stack"
)

// unknownPart replaces each reference in an address. No host name can contain it.
const unknownPart = "\x00"

// schemePorts has the default port of each scheme. Zero stands for the usual HTTP and HTTPS ports.
var schemePorts = map[string]uint16{
	"": 0, "http": 0, "https": 0, "ws": 0, "wss": 0,
	"postgres": 5432, "postgresql": 5432, "mysql": 3306, "redis": 6379, "rediss": 6379,
	"mongodb": 27017, "mongodb+srv": 27017,
}

// privateSuffixes are the endings of host names that only a private network resolves.
var privateSuffixes = []string{".local", ".localhost", ".internal", ".lan", ".corp", ".home.arpa"}

func isURL(value stack.Text) bool { return strings.Contains(string(value), "://") }

// addAddresses grants the hosts in a setting's value, which may be a list of URLs.
func (d *deriver) addAddresses(s Setting, given givenValue) {
	value := given.value.Expand(func(stack.Ref) string { return unknownPart })
	addresses := []string{value}
	if strings.Count(value, "://") > 1 {
		addresses = strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ';' })
	}
	for _, address := range addresses {
		d.addAddress(s, label(given.name), strings.TrimSpace(address))
	}
}

// addAddress grants the hosts of one address, and any TLS file that it names. It does not use url.Parse, which rejects
// the lists of hosts in connection strings, and addresses that have no scheme.
func (d *deriver) addAddress(s Setting, settingName, address string) {
	scheme, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		scheme, rest = "", address
	}
	rest, rawQuery, _ := strings.Cut(rest, "?")
	authority, _, _ := strings.Cut(rest, "/")
	hosts := authority[strings.LastIndex(authority, "@")+1:]
	query, _ := url.ParseQuery(rawQuery) // The server would ignore a malformed parameter too.
	if query.Has("host") && strings.HasPrefix(scheme, "postgres") {
		hosts = query.Get("host")
	}
	for parameter, values := range query {
		isTLSFile := strings.HasPrefix(parameter, "ssl") || strings.HasPrefix(parameter, "tls")
		if isTLSFile && strings.Contains(values[0], "/") {
			d.addPath(Setting{Kind: read}, givenValue{settingName, stack.Literal(values[0])})
		}
	}
	if _, domain, _ := strings.Cut(hosts, "."); scheme == "mongodb+srv" && strings.Contains(domain, ".") {
		// DNS lists the cluster's members, and a driver accepts only those in the same domain as the cluster.
		s.Hosts = []string{"*." + domain}
	} else if scheme == "mongodb+srv" {
		s.Hosts = []string{"{}", "*.{}"}
	}
	port := d.defaultPort(s, scheme, query.Get("port"))
	for hostAndPort := range strings.SplitSeq(hosts, ",") {
		if unescaped, err := url.PathUnescape(hostAndPort); err == nil {
			hostAndPort = unescaped
		}
		d.addHost(s, settingName, hostAndPort, port)
	}
}

// defaultPort returns the port for a host that names none. It is "" for the usual HTTP and HTTPS ports, and unknownPart
// if the port cannot be known. inQuery is the address's "port" parameter, if it has one.
func (d *deriver) defaultPort(s Setting, scheme, inQuery string) string {
	port, isKnown := schemePorts[scheme]
	switch variable := named(d.values, s.PortFrom); {
	case inQuery != "" && strings.HasPrefix(scheme, "postgres"):
		return inQuery
	case len(variable) > 0:
		return variable[len(variable)-1].value.Expand(func(stack.Ref) string { return unknownPart })
	case s.Port != 0:
		return strconv.Itoa(int(s.Port))
	case !isKnown:
		return unknownPart
	case port != 0:
		return strconv.Itoa(int(port))
	}
	return ""
}

// addHost grants one host of an address, or the hosts that the setting derives from it. port applies if it names none.
func (d *deriver) addHost(s Setting, settingName, hostAndPort, port string) {
	hostName := strings.Trim(hostAndPort, "[]")
	if before, after, err := net.SplitHostPort(hostAndPort); err == nil {
		hostName, port = before, after
	}
	if strings.HasPrefix(hostName, "/") && !strings.Contains(hostName+port, unknownPart) {
		// PostgreSQL takes the folder of its socket in place of a host.
		d.Sockets = append(d.Sockets, stack.Literal(path.Join(hostName, ".s.PGSQL."+port)))
		return
	}
	// A local host, such as a test instance, is not one of the vendor's, so the vendor's templates do not apply to it.
	templates := s.Hosts
	givenHost, err := hostPattern(hostName, port)
	if len(templates) == 0 || err == nil && givenHost.Local() && !s.AlwaysPublic {
		templates = []string{"{}"}
	}
	for _, template := range templates {
		pattern, err := hostPattern(strings.ReplaceAll(template, "{}", hostName), port)
		if err != nil || strings.Contains(hostName, host.Any) && hostName != s.Default {
			d.doubt(UnknownHost, "mcpm cannot see which host %s names", settingName)
			return
		}
		d.Network = append(d.Network, pattern.String())
	}
	d.doubtPrivateAddress(s, settingName, givenHost)
}

func hostPattern(name, port string) (host.Pattern, error) {
	if port == "" {
		return host.Parse(name)
	}
	return host.Parse(net.JoinHostPort(name, port))
}

// doubtPrivateAddress notes a name that may resolve to a private address, which a sandbox refuses unless it is listed
// too. It does not look the name up, because the answer would hold only for this network.
func (d *deriver) doubtPrivateAddress(s Setting, settingName string, givenHost host.Pattern) {
	isVendorHost := givenHost.Name == s.Default || strings.HasSuffix(givenHost.Name, "."+s.Default)
	isPrivate := !strings.Contains(givenHost.Name, ".") ||
		slices.ContainsFunc(privateSuffixes, func(suffix string) bool { return strings.HasSuffix(givenHost.Name, suffix) })
	switch {
	case s.AlwaysPublic || isVendorHost || givenHost.Local():
	case isPrivate:
		d.doubt(UnknownHost, "the host in %s has a private IP address, which network must list as well", settingName)
	default:
		d.doubt(Limited, "if the host in %s has a private IP address, network must list that address as well", settingName)
	}
}
