package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// askForSecrets gets values for the secrets that the findings report as missing: from another clone if the user agrees,
// or else from the user. It is called after the plan has shown where each value will go.
func (s *Session) askForSecrets(ctx context.Context, record state.Record, findings []finding.Finding) error {
	var missing []string
	for _, found := range findings {
		if found.Rule == finding.SecretMissing && !slices.Contains(s.askedSecrets, found.Address.Name()) {
			missing = append(missing, found.Address.Name())
		}
	}
	if s.AutoApprove || len(missing) == 0 {
		return nil
	}
	s.askedSecrets = append(s.askedSecrets, missing...)
	return s.whileUnlocked(ctx, func() (err error) {
		for _, clone := range s.ws.Checkout.OtherClones() {
			missing, err = s.offerSecrets(ctx, record.Stack, clone, missing)
			if err != nil {
				return err
			}
		}
		for _, name := range missing {
			value, err := s.Console.AskSecret(ctx, addr.Secret(name), record.Secrets[name].Description)
			if err == nil && value != "" {
				_, err = storeSecret(ctx, s.ws, record.Stack, name, value)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// offerSecrets copies the missing values that a clone has, if the user says yes. It returns the names that still have
// no value.
func (s *Session) offerSecrets(
	ctx context.Context, stackName string, clone state.Clone, missing []string,
) ([]string, error) {
	stored, _ := clone.Vault.List() // A damaged list has nothing to offer.
	isAbsent := func(name string) bool { return stored[name] == "" }
	offered := slices.DeleteFunc(slices.Clone(missing), isAbsent)
	if len(offered) == 0 {
		return missing, nil
	}
	agreed, err := s.Console.Offer(ctx, fmt.Sprintf(
		"You gave %s to another clone of this repository, %s. Use the same here?", strings.Join(offered, ", "), clone.Root))
	if err != nil || !agreed {
		return missing, err
	}
	for _, name := range offered {
		value, err := clone.Vault.Get(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("cannot read %s of %s: %w", addr.Secret(name), clone.Root, err)
		}
		if _, err := storeSecret(ctx, s.ws, stackName, name, value); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(missing, func(name string) bool { return !isAbsent(name) }), nil
}

// withoutStoredSecrets drops the findings about missing secrets that have got a value since the plan was made.
func withoutStoredSecrets(findings []finding.Finding, vault secrets.Vault) []finding.Finding {
	stored, _ := vault.List() // If the list is unreadable, planning has already reported that.
	return slices.DeleteFunc(slices.Clone(findings), func(found finding.Finding) bool {
		return found.Rule == finding.SecretMissing && stored[found.Address.Name()] != ""
	})
}
