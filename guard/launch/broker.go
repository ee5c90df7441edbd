package launch

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"mcpm/guard/broker"
	"mcpm/guard/grants"
	"mcpm/spec/addr"
	"mcpm/spec/stack"
)

// checkBrokering fails if a secret cannot be brokered, so that the server never gets the real value instead. A launch
// that gives the server no real secrets always passes.
func (l launcher) checkBrokering() error {
	problems := grants.CheckBrokering(l.record, l.address.Name())
	if len(problems) == 0 || l.options.Placeholders != nil || l.options.Anonymous {
		return nil
	}
	return problems[0]
}

// startBroker moves the values of the brokered secrets from l.values into a broker, and leaves their placeholders. The
// broker puts the values into the server's HTTPS requests, so that the server never has them.
//
// passed holds the variables of pass_env. startBroker replaces the values there too, since the client's environment may
// have them under another name.
func (l launcher) startBroker(process *Process, passed map[string]string) (err error) {
	var brokered []broker.Secret
	for _, name := range l.server.SecretNames() {
		if secret := l.record.Secrets[name]; secret.IsBrokered() && l.options.Placeholders == nil {
			brokered = append(brokered, broker.Secret{
				Name: name, Brokering: secret.Brokering, Value: l.values[stack.SecretRef(name)],
				Fetch:      func(ctx context.Context) (string, error) { return l.secret(ctx, name) },
				HasChanged: l.watchVault(name),
			})
		}
	}
	if brokered == nil {
		return nil
	}
	sandbox := process.sandbox
	sandbox.Broker, err = broker.New(l.record.Root, brokered)
	if err != nil {
		return fmt.Errorf("%s cannot start: %w", l.address, err)
	}
	for _, secret := range brokered {
		placeholder := sandbox.Broker.Placeholders()[secret.Name]
		// A placeholder is redacted like a value, so that a definition which quotes it has the same pin everywhere. The
		// value itself is not, since a server that saw what became of its output could test guesses at it.
		process.secrets = slices.DeleteFunc(process.secrets, func(value string) bool { return value == secret.Value })
		l.values[stack.SecretRef(secret.Name)], process.secrets = placeholder, append(process.secrets, placeholder)
		for name, value := range passed {
			passed[name] = strings.ReplaceAll(value, secret.Value, placeholder)
		}
		if err := process.site.HideValue(sandbox, l.record.Secrets[secret.Name], secret.Value); err != nil {
			return fmt.Errorf("%s cannot be brokered for %s, because %w", addr.Secret(secret.Name), l.address, err)
		}
	}
	return nil
}

// watchVault returns a function that reports whether the vault has been written since its last call, and true at its
// first. It returns nil for a secret that comes from a variable or a command, and not from the vault.
func (l launcher) watchVault(secret string) func() bool {
	if !l.record.Secrets[secret].Stored() {
		return nil
	}
	watched, last := []string{l.vault().Path}, stampsOf(nil)
	return func() bool {
		before := last
		last = stampsOf(watched)
		return !slices.Equal(before, last)
	}
}

// trustBroker makes the server trust its broker's certificate, if it has a broker. It adds the variables for that to
// declared, which holds the variables that the server will get.
func (l launcher) trustBroker(process *Process, declared map[string]string) (err error) {
	if process.sandbox != nil && process.sandbox.Broker != nil {
		_, block := l.record.ConfineOf(l.address.Name())
		process.authorityDir, err = process.site.TrustBroker(process.sandbox, block.Route, declared)
	}
	return err
}

// Close releases the process's files in mcpm's home. Call it once the process has exited, or if it will not be run.
func (p Process) Close() {
	p.tree.release()
	_ = os.RemoveAll(p.authorityDir) // A later start deletes anything that is left.
}
