package registry

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpm/providers/oci"
	"mcpm/spec/stack"
)

// publishedPackage is a package in the format of server.json. Its registryBaseUrl is ignored, because only the
// user's own settings say where packages come from.
type publishedPackage struct {
	RegistryType string `json:"registryType"`
	Identifier   string `json:"identifier"`
	Version      string `json:"version"`
	FileSHA256   string `json:"fileSha256"`
	Transport    struct {
		Type string `json:"type"`
	} `json:"transport"`
	RuntimeHint          string           `json:"runtimeHint"`
	RuntimeArguments     []publishedInput `json:"runtimeArguments"`
	PackageArguments     []publishedInput `json:"packageArguments"`
	EnvironmentVariables []publishedInput `json:"environmentVariables"`
}

// offer converts the package to an [Offer], the part of an entry that mcpm locks, or says why mcpm cannot run it. The
// caller adds the entry's name and version.
func (p publishedPackage) offer() (Offer, error) {
	if !isPackageKind(p.RegistryType) && p.RegistryType != KindBundle {
		return Offer{}, fmt.Errorf("mcpm does not install %q packages", p.RegistryType)
	}
	if p.Transport.Type != "" && p.Transport.Type != "stdio" {
		return Offer{}, fmt.Errorf("its %s package speaks %q, and mcpm starts only stdio servers", p.RegistryType,
			p.Transport.Type)
	}
	offer := Offer{Kind: p.RegistryType, Package: p.stackPackage()}
	if offer.Kind == KindBundle {
		// The entry supplies only the file's digest. The inputs come from the bundle's own manifest.
		offer.Package.Version = "sha256:" + strings.ToLower(p.FileSHA256)
		return offer, nil
	}
	for i, argument := range p.PackageArguments {
		offer.Arguments = append(offer.Arguments, argument.argument(i+1))
	}
	variables, runtimeArguments := splitRuntimeArguments(p.RuntimeArguments)
	offer.Ignored = commandLines(runtimeArguments)
	// An optional variable with an invalid name is dropped. A required one stays, so that [Offer.check] rejects the
	// offer.
	offer.Environment = slices.DeleteFunc(namedParameters(slices.Concat(p.EnvironmentVariables, variables)),
		func(variable Parameter) bool { return !isEnvName(variable.Name) && !variable.Required })
	// The first versions of mcpm locked the offer as it is at this point, with no parameter marked Bare.
	offer.legacyForm = new(offer)
	offer.legacyForm.Arguments = slices.Clone(offer.Arguments)
	for i := range offer.Arguments {
		offer.legacyForm.Arguments[i].Bare = false
	}
	if offer.Kind != KindOCI && slices.Contains([]string{"", "npx", "uvx"}, p.RuntimeHint) {
		offer.readRunnerLine(runtimeArguments)
	}
	return offer, nil
}

func isPackageKind(kind string) bool { return kind == KindNPM || kind == KindPyPI || kind == KindOCI }

func (p publishedPackage) stackPackage() stack.Package {
	name, version := p.Identifier, p.Version
	if p.RegistryType == KindOCI {
		name, version = oci.CutVersion(name)
		version = cmp.Or(version, p.Version)
	}
	if version == latest {
		version = ""
	}
	return stack.Package{Source: stack.Source{Kind: p.RegistryType, Name: name}, Version: version}
}

// publishedRemote is a remote in the format of server.json.
type publishedRemote struct {
	Type      string                    `json:"type"`
	URL       string                    `json:"url"`
	Headers   []publishedInput          `json:"headers"`
	Variables map[string]publishedInput `json:"variables"`
}

func (r publishedRemote) offer() (Offer, error) {
	const undeclaredToo = true
	address := publishedInput{Value: scalar(r.URL), IsRequired: true, Variables: r.Variables}
	remote := Remote{
		URL:     Parameter{Field: address.field(""), Variables: address.variables(undeclaredToo)},
		Headers: namedParameters(r.Headers),
	}
	switch r.Type {
	case "streamable-http":
		remote.Transport = stack.TransportHTTP
	case "sse":
		remote.Transport = stack.TransportSSE
	default:
		return Offer{}, fmt.Errorf("mcpm does not know the transport %q", r.Type)
	}
	return Offer{Kind: KindRemote, Remote: &remote}, nil
}

// namedParameters converts variables or headers to parameters, sorted by name. If a name is repeated, it keeps the
// first.
func namedParameters(inputs []publishedInput) []Parameter {
	var parameters []Parameter
	for _, input := range inputs {
		parameters = append(parameters, input.parameter(input.Name))
	}
	slices.SortStableFunc(parameters, func(a, b Parameter) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(parameters, func(a, b Parameter) bool { return a.Name == b.Name })
}
