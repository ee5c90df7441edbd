package registry

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"mcpm/spec/printable"
	"mcpm/spec/remedy"
)

var preferredKinds = []string{KindNPM, KindPyPI, KindOCI, KindRemote, KindBundle}

// Kinds lists the ways in which mcpm could run the entry, in order of preference.
func (e Entry) Kinds() []string {
	offers, _ := e.offers()
	return kindsOf(offers)
}

// Offer returns the entry's offer of the given kind, or the preferred offer if kind is empty.
func (e Entry) Offer(kind string) (Offer, error) {
	offers, reasons := e.offers()
	if i := slices.IndexFunc(offers, func(o Offer) bool { return kind == "" || o.Kind == kind }); i >= 0 {
		return offers[i], nil
	}
	reason := ""
	if len(reasons) > 0 {
		reason = ": " + printable.Line(strings.Join(slices.Compact(reasons), "; "))
	}
	if len(offers) > 0 {
		return Offer{}, remedy.With(fmt.Errorf("%s cannot be run as %q%s", label(e.Name, e.Version), kind, reason),
			"Use what it does offer: %s", strings.Join(kindsOf(offers), ", "))
	}
	return Offer{}, remedy.With(fmt.Errorf("%s offers nothing that mcpm can run%s", label(e.Name, e.Version), reason),
		"Install it yourself, and give the server a command or a url instead of a source")
}

// offers returns the usable offers, best first, and the reason why each other offer is unusable.
func (e Entry) offers() (offers []Offer, reasons []string) {
	consider := func(offer Offer, err error) {
		offer.Name, offer.Version, offer.Description, offer.Repository = e.Name, e.Version, e.Description, e.Repository
		if err == nil {
			err = offer.check()
		}
		if err != nil {
			reasons = append(reasons, err.Error())
			return
		}
		offers = append(offers, offer)
	}
	for _, data := range e.packages {
		consider(decodeOffer[publishedPackage](data))
	}
	for _, data := range e.remotes {
		consider(decodeOffer[publishedRemote](data))
	}
	slices.SortStableFunc(offers, func(a, b Offer) int {
		order := cmp.Compare(slices.Index(preferredKinds, a.Kind), slices.Index(preferredKinds, b.Kind))
		if order == 0 && a.Kind == KindRemote {
			// SSE, the older transport, sorts after HTTP.
			return cmp.Compare(a.Remote.Transport, b.Remote.Transport)
		}
		return order
	})
	return offers, reasons
}

func decodeOffer[T interface{ offer() (Offer, error) }](data []byte) (Offer, error) {
	var published T
	if err := json.Unmarshal(data, &published); err != nil {
		return Offer{}, fmt.Errorf("a part of it is malformed (%w)", err)
	}
	return published.offer()
}

func kindsOf(offers []Offer) []string {
	var kinds []string
	for _, offer := range offers {
		kinds = append(kinds, offer.Kind)
	}
	return slices.Compact(kinds)
}
