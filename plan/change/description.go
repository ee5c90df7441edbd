package change

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"mcpm/providers/state"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// A Description presents an [Object] as labelled lines of text. A renderer compares the descriptions from before
// and after a change, and so needs to know nothing about the kind of resource.
type Description struct {
	// ShortPath and Now are set by the renderer, for the object to use.
	ShortPath func(string) string
	Now       time.Time

	// Headline is printed after the address, for example a source and a version. Its two parts are compared
	// separately.
	Headline   [2]string
	Attributes []Attribute
	// When a new resource is summed up, the lines whose labels are in Minor are left out, and those in Brief share one
	// line.
	Minor, Brief []string
	// Unpinned is a note on any part of the resource that can change without a plan.
	Unpinned string
}

// An Attribute is one line of a [Description].
type Attribute struct {
	// Key tells apart the attributes that share a Label, such as the variables under "env".
	Label, Key string
	// Value is the text that is compared. If Short is set, it is printed instead.
	Value, Short string
	// PendingIf hides the old value in a change that has this reason. The new value is not known yet in such a
	// change, and the old value would otherwise look removed.
	PendingIf Reason
}

// Add adds a line, unless the value is empty.
func (d *Description) Add(label, value string) {
	if value != "" {
		d.AddKeyed(label, "", value)
	}
}

// AddIf adds a line if the condition holds.
func (d *Description) AddIf(condition bool, label, value string) {
	if condition {
		d.Add(label, value)
	}
}

// AddKeyed adds one of several lines that share a label.
func (d *Description) AddKeyed(label, key, value string) {
	d.Attributes = append(d.Attributes, Attribute{Label: label, Key: key, Value: value})
}

// AddMap adds a line for each element of a map, with the separator between key and value.
func (d *Description) AddMap(label, separator string, values map[string]string) {
	for _, key := range sorted.Keys(values) {
		d.AddKeyed(label, key+separator, Quote(values[key]))
	}
}

// AddItems adds a line for each item, so that an update shows only the items that are added or removed.
func (d *Description) AddItems(label string, items ...string) {
	for _, item := range items {
		d.AddKeyed(label, Quote(item), "")
	}
}

// AddDigest adds a digest, which is compared whole and printed shortened.
func (d *Description) AddDigest(label, digest string) {
	const shownLength = 23
	if len(digest) > shownLength {
		d.Attributes = append(d.Attributes, Attribute{Label: label, Value: digest, Short: digest[:shownLength] + "…"})
	}
}

// AddEndpoint adds the lines for a URL, its transport and its headers.
func (d *Description) AddEndpoint(url string, transport stack.Transport, headers map[string]string) {
	d.Add("url", url)
	d.AddIf(transport != stack.TransportHTTP, "transport", string(transport))
	d.AddMap("header", ": ", headers)
}

// AddRoute adds the lines for a machine's proxy and certificate authorities.
func (d *Description) AddRoute(network state.Network) {
	d.Add("proxy", network.Proxy)
	d.Add("http proxy", network.HTTPProxy)
	d.AddIf(network.ProxyLogin || network.HTTPProxyLogin, "proxy login", "kept in the secret store")
	d.Add("no proxy", network.NoProxy)
	d.AddItems("trusts", network.Authorities...)
}

// AddPolicy adds a line for each setting of a policy that is not at its default.
func (d *Description) AddPolicy(settings stack.Policy) {
	set := func(key string, isSet bool, value string) {
		if isSet {
			d.AddKeyed("policy", key+" = ", value)
		}
	}
	if settings.MinReleaseAge != nil {
		set("min_release_age", true, fmt.Sprintf("%gh", settings.MinReleaseAge.Hours()))
	}
	set("min_trust_score", settings.MinTrustScore > 0, fmt.Sprint(settings.MinTrustScore))
	set("block_on_score_drop", settings.BlockOnScoreDrop, "true")
	set("install_scripts", settings.InstallScripts != "" && settings.InstallScripts != "warn",
		string(settings.InstallScripts))
	set("advisories", settings.Advisories != "", string(settings.Advisories))
	set("require_provenance", settings.RequireProvenance, "true")
	set("require_confine", settings.RequireConfine, "true")
	set("require_guard", settings.RequireGuard, "true")
	set("unmanaged", settings.Unmanaged != "" && settings.Unmanaged != "ignore", string(settings.Unmanaged))
	// An empty list of sources allows nothing, and would have no line below.
	set("allowed_sources", settings.AllowedSources != nil && len(settings.AllowedSources) == 0, "[]")
	d.AddItems("source", settings.AllowedSources...)
	for _, kind := range settings.UnmanagedCovers {
		d.AddItems("unmanaged", string(kind))
	}
	d.AddItems("approved", settings.Approved...)
	for _, key := range settings.ModuleKeys {
		d.AddItems("module key", lock.FileDigest([]byte(key)))
	}
	for _, rule := range settings.Waivable {
		d.AddItems("waivable", string(rule))
	}
}

// Transition returns "before → after", or only one of them if they are equal or the other is empty.
func Transition(before, after string) string {
	if before == "" || after == "" || before == after {
		return cmp.Or(after, before)
	}
	return before + " → " + after
}

// QuoteAll applies [Quote] to each word of a command line, and joins the words.
func QuoteAll(list []string) string {
	shown := make([]string, len(list))
	for i, text := range list {
		shown[i] = Quote(text)
	}
	return strings.Join(shown, " ")
}

// Quote quotes a value if a reader could not otherwise see where it starts and ends.
func Quote(text string) string {
	if text == "" || strings.ContainsAny(text, " \"'→") {
		return strconv.Quote(text)
	}
	return text
}
