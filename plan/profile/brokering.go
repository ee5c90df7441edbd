package profile

import (
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/spec/host"
	"mcpm/spec/stack"
)

// Broker says to which hosts, and in which header, a server sends a secret. The sandbox can then add the value to
// those requests, and the server needs only a placeholder. A setting has a Broker only if the real server was seen to
// work with a placeholder, and its code uses the value nowhere else.
type Broker struct {
	// To lists hosts. HostsOf names an address setting, whose hosts are used instead.
	To      []string `yaml:"to"`
	HostsOf string   `yaml:"hosts_of"`
	// Header is empty for Authorization.
	Header string `yaml:"header"`
	// Unless names the settings that prevent brokering, because they make the server use other hosts or trust only its
	// own certificate authorities.
	Unless []string `yaml:"unless"`
}

// Brokered returns the secrets for which a confined server is known to accept a placeholder, keyed by secret name.
func (p Profile) Brokered(launch Launch, site Site) map[string]stack.Brokering {
	brokered := map[string]stack.Brokering{}
	preventsBrokering := func(doubt Doubt) bool { return doubt.Kind != Limited }
	if site.Sandbox.Level == confine.None || p.isOtherSeries(launch) ||
		slices.ContainsFunc(p.Needs(launch, site).Doubts, preventsBrokering) {
		return brokered
	}
	values := p.givenValues(launch)
	for _, s := range p.Settings {
		// Only a setting's first name is brokered, because its other names may stand for another kind of credential.
		text := launch.Env[s.Names[0]]
		secrets := stack.SecretsIn([]stack.Text{text})
		if s.Broker == nil || len(secrets) != 1 || text != stack.SecretRef(secrets[0]).Text() ||
			len(named(values, s.Broker.Unless...)) > 0 {
			continue
		}
		// A secret that another setting uses too needs its real value.
		uses := slices.DeleteFunc(slices.Clone(values), func(given givenValue) bool {
			return !strings.Contains(string(given.value), string(text))
		})
		if hosts := p.brokeredHosts(*s.Broker, values); len(hosts) > 0 && len(uses) == 1 {
			brokered[secrets[0]] = stack.Brokering{Hosts: hosts, Header: s.Broker.Header}
		}
	}
	return brokered
}

// brokeredHosts returns nil unless every host is known, and is reached over HTTPS.
func (p Profile) brokeredHosts(broker Broker, values []givenValue) (hosts []host.Pattern) {
	d := deriver{values: values}
	for _, s := range p.Settings {
		if s.Names[0] == broker.HostsOf {
			d.addSetting(s)
			if slices.ContainsFunc(named(values, s.Names...), isPlainHTTP) {
				return nil
			}
		}
	}
	for _, name := range d.With(Grants{Network: broker.To}).Network {
		pattern, err := host.Parse(name)
		if err != nil || pattern.Local() || stack.CheckSecretHost(pattern) != nil {
			return nil
		}
		hosts = append(hosts, pattern)
	}
	return hosts
}

func isPlainHTTP(given givenValue) bool {
	return strings.Contains(strings.ToLower(string(given.value)), "http://")
}
