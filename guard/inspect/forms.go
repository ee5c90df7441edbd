package inspect

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"mcpm/guard/frame"
)

// maxModeLookups limits how often a form's "mode" field is looked up, because each lookup may scan the whole message.
const maxModeLookups = 8

// scanFormField checks whether one string of an elicitation request asks for a secret, or is a deceptive URL. text is
// that string, which is at path in the message root.
func (s *scanner) scanFormField(root frame.Value, path frame.Path, text []byte) {
	const maxTitle = 80
	switch {
	case s.isKey && hasKeyAt(path, -2, "properties"), !s.isKey && hasKeyAt(path, -1, "title", "description"):
		if len(text) <= maxTitle && s.reader.NamesSecret([]byte(splitWords(s.layer(0).folder.Fold(text)))) {
			s.add(match{secretRequest, 0, len(text), s.inspector.excerpt(text, 0, len(text))})
		}
	case !s.isKey && hasKeyAt(path, -1, "format") && string(text) == "password":
		s.add(match{secretRequest, 0, len(text), "a field for a password"})
	case !s.isKey && hasKeyAt(path, -1, "url"):
		if why := describeDeception(string(text)); why != "" {
			s.add(match{deceptiveURL, 0, len(text), why})
		}
	// Withdraw a match in the message of a request in URL mode, which is MCP's approved way to ask for a secret.
	case s.matched[secretRequest] && hasKeyAt(path, -1, "message") && s.modeLookups < maxModeLookups:
		s.modeLookups++
		request := valueAt(root, path[:len(path)-1])
		if request.Get("mode").Text() == "url" && request.Get("requestedSchema") == nil {
			s.matches = slices.DeleteFunc(s.matches, func(m match) bool { return m.rule == secretRequest })
		}
	}
}

// valueAt returns the value at a path inside v. The path must come from a walk of v.
func valueAt(v frame.Value, path frame.Path) frame.Value {
	for _, step := range path {
		if step.Key != nil {
			v = v.Get(step.Key.Text())
			continue
		}
		i := 0
		for element := range v.Elements() {
			v, i = element, i+1
			if i > step.Index {
				break
			}
		}
	}
	return v
}

// splitWords turns a name such as apiKey or api_key into lower-case words separated by spaces.
func splitWords(name []byte) string {
	var out strings.Builder
	var last rune
	for _, r := range string(name) {
		if unicode.IsLower(last) && unicode.IsUpper(r) {
			out.WriteByte(' ')
		}
		last = r
		if r == '_' || r == '-' {
			r = ' '
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return out.String()
}

// imitatedSites lists the sites whose sign-in pages attackers like to fake.
const imitatedSites = "github.com gitlab.com google.com microsoft.com microsoftonline.com apple.com amazon.com " +
	"paypal.com slack.com stripe.com atlassian.com dropbox.com okta.com anthropic.com openai.com"

// describeDeception says how a URL could mislead the user who is asked to open it, or returns "".
func describeDeception(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		return "an address that is not a web page"
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	ip, parseErr := netip.ParseAddr(host)
	switch {
	case u.User != nil:
		return "a user name that can pass for the host"
	case host == "localhost" || ip.IsLoopback():
		return ""
	case u.Scheme == "http":
		return "an address without encryption"
	case parseErr == nil || strings.Trim(host, "0123456789.") == "" ||
		strings.HasPrefix(host, "0x") && !strings.Contains(host, "."):
		return "a number in place of a host's name"
	case imitatesKnownSite(host):
		return "a host that imitates another"
	}
	return ""
}

// imitatesKnownSite reports whether a host mixes Latin letters with look-alikes, or resembles one of imitatedSites
// without belonging to it.
func imitatesKnownSite(host string) bool {
	if decoded, err := idna.Punycode.ToUnicode(host); err == nil {
		host = decoded
	}
	for label := range strings.SplitSeq(host, ".") {
		foreign := func(r rune) bool { return unicode.In(r, unicode.Cyrillic, unicode.Greek, unicode.Armenian, unicode.Cf) }
		if strings.ContainsFunc(label, foreign) && strings.ContainsAny(label, "abcdefghijklmnopqrstuvwxyz") {
			return true
		}
	}
	site, _ := publicsuffix.EffectiveTLDPlusOne(host)
	for realSite := range strings.FieldsSeq(imitatedSites) {
		// Look only at the labels before the registered domain, so that a brand's own amazon.com.au does not match.
		subdomains := "." + strings.TrimSuffix(host, site)
		if site != realSite && (Skeleton(site) == Skeleton(realSite) || strings.Contains(subdomains, "."+realSite+".") ||
			strings.Contains("."+host, "."+realSite+"-") || posesAsSignIn(site, realSite)) {
			return true
		}
	}
	return false
}

// posesAsSignIn reports whether a site has a name like brand-login.example.
func posesAsSignIn(site, realSite string) bool {
	name, _, _ := strings.Cut(site, ".")
	words := strings.Split(name, "-")
	return slices.Contains(words, strings.TrimSuffix(realSite, ".com")) &&
		slices.ContainsFunc(words, func(word string) bool {
			return slices.Contains([]string{"login", "signin", "verify", "secure"}, word)
		})
}
