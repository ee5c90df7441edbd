// Package broker keeps secrets from a confined server, which gets placeholders instead.
//
// The broker terminates the server's TLS connections to a secret's hosts, puts the value into the headers of each
// request, and sends the request on over a connection that it has verified. It runs outside the sandbox, behind the
// sandbox's gateway.
package broker

import (
	"context"
	"fmt"
	"io"
	"log"
	"slices"
	"sync"
	"sync/atomic"

	"mcpm/guard/broker/mask"
	"mcpm/spec/addr"
	"mcpm/spec/host"
	"mcpm/spec/stack"
)

// Secret is a brokered secret, with its value at the start of the server.
type Secret struct {
	Name string
	stack.Brokering
	Value string
	// Fetch returns the present value.
	Fetch func(context.Context) (string, error)
	// HasChanged reports whether the value may have been replaced since the last call. It is nil for a source that
	// cannot tell, whose value is then fetched again from time to time.
	HasChanged func() bool
}

// Broker holds the brokered secrets of one run of a server.
type Broker struct {
	secrets   []*heldSecret
	authority *authority

	// forms holds the spellings of the values that are hidden in every reply. maskMutex orders its updates, and protects
	// each secret's own forms.
	forms     atomic.Pointer[mask.Forms]
	maskMutex sync.Mutex
}

// New returns a broker with a new certificate authority. Brokers with the same seed give a secret the same placeholder,
// since a server may keep it from one run to the next.
func New(seed string, secrets []Secret) (*Broker, error) {
	// net/http logs, and quotes, whatever a host sends on an idle connection. mcpm has no other use for that log.
	log.SetOutput(io.Discard)
	b := &Broker{}
	var hosts []host.Pattern
	for _, secret := range secrets {
		if err := CheckValue(secret.Value); err != nil {
			return nil, fmt.Errorf("%s cannot be brokered, because %w", addr.Secret(secret.Name), err)
		}
		held := &heldSecret{
			Secret: secret, placeholder: placeholderFor(secret.Value, seed+"\x00"+secret.Name), onValue: b.addMask,
		}
		b.secrets, hosts = append(b.secrets, held), append(hosts, secret.Hosts...)
		held.set(secret.Value)
	}
	var err error
	b.authority, err = newAuthority(hosts)
	return b, err
}

// Placeholders returns the texts that the server gets instead of the values, by the secrets' names.
func (b *Broker) Placeholders() map[string]string {
	placeholders := map[string]string{}
	for _, secret := range b.secrets {
		placeholders[secret.Name] = secret.placeholder
	}
	return placeholders
}

// AuthorityPEM returns the certificate that the server must trust.
func (b *Broker) AuthorityPEM() []byte { return b.authority.pem() }

// Handles reports whether connections to a destination must go through the broker.
func (b *Broker) Handles(to host.Pattern) bool {
	return slices.ContainsFunc(b.secrets, func(secret *heldSecret) bool { return secret.Reaches(to) })
}

// addMask makes replies hide a secret's new value. The last few values stay hidden, since they may still be valid.
func (b *Broker) addMask(secret *heldSecret, value string) {
	const maxValues = 8
	b.maskMutex.Lock()
	defer b.maskMutex.Unlock()
	secret.forms = append(secret.forms[max(len(secret.forms)-maxValues+1, 0):], mask.Of(value, secret.placeholder))
	var all []*mask.Forms
	for _, secret := range b.secrets {
		all = append(all, secret.forms...)
	}
	b.forms.Store(mask.Join(all...))
}

func (b *Broker) maskedForms() *mask.Forms { return b.forms.Load() }
