package importer

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"mcpm/spec/edit"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// nameSecret chooses a name for a new server's secret. It avoids names that the stack declares, because the stack's
// other servers would get the value, and names under which a different value is stored.
func (im *importer) nameSecret(ctx context.Context, s secret, server string) (name string, err error) {
	// taken reports whether a name stands for another value. It leaves an error from the secret store in err.
	taken := func(name string) bool {
		if other, used := im.secrets[name]; used {
			return other.value != s.value || other.env != s.env || s.value+s.env == "" && other.nameHint != s.nameHint
		}
		if slices.ContainsFunc(im.Stack.Secrets, func(declared stack.Secret) bool { return declared.Name == name }) {
			return true
		}
		if s.env != "" || err != nil {
			return false
		}
		var stored string
		stored, err = im.StoredValue(ctx, name)
		return stored != "" && stored != s.value
	}
	const longest = stack.MaxNameLength - len("_999") // Leave room for a number that makes the name unique.
	hint := cmp.Or(slug(s.nameHint, "_"), "token")
	name = hint
	if s.needsPrefix || len(name) > longest || stack.CheckReferenceName(name) != nil || taken(name) {
		name = slug(server, "_") + "_" + hint
	}
	name = unusedName(strings.TrimRight(name[:min(len(name), longest)], "_"), "_", taken)
	if other, used := im.secrets[name]; used {
		s.maybeSetting = s.maybeSetting && other.maybeSetting
	}
	im.secrets[name] = s
	return name, err
}

// matchesDeclaredSecret reports whether the stack's secret called pair.name can replace the entry's secret in pair. If
// the stack's secret has no value, the entry's value is added to values under that name, and the two match unless
// another server uses that secret too.
func (im *importer) matchesDeclaredSecret(
	ctx context.Context, pair secretPair, server string, values map[string]string,
) (bool, error) {
	index := slices.IndexFunc(im.Stack.Secrets, func(declared stack.Secret) bool { return declared.Name == pair.name })
	if declared := im.Stack.Secrets[index]; pair.value == "" || declared.Env != "" || len(declared.Command) > 0 {
		return pair.value == "" && declared.Env == pair.env, nil
	}
	stored, err := im.StoredValue(ctx, pair.name)
	stored = cmp.Or(stored, im.proposal.Values[pair.name])
	if stored != "" || err != nil {
		return stored == pair.value, err
	}
	values[pair.name] = pair.value
	return !slices.ContainsFunc(im.Stack.Servers, func(other stack.Server) bool {
		return other.Name != server && slices.Contains(other.Secrets(), pair.name)
	}), nil
}

func (im *importer) addSecretBlocks() {
	for _, name := range sorted.Keys(im.secrets) {
		s := im.secrets[name]
		block := edit.Block{Kind: "secret", Name: name}
		block.Set("env", edit.String(s.env))
		block.SetBrokering(im.brokeringOf(name))
		if s.maybeSetting {
			block.Set("redact", "false")
			im.note("secrets with redact = false",
				"each value may be a credential and is not in git yet, so it stays out of the stack; "+
					"for a credential, delete the redact line, and for a setting, replace the secret with its value")
		}
		im.proposal.Blocks = append(im.proposal.Blocks, block)
		if s.value != "" {
			im.proposal.Values[name] = s.value
		} else if s.env == "" {
			im.proposal.Unset = append(im.proposal.Unset, name)
		}
	}
}
