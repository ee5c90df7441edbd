package sbom

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/CycloneDX/cyclonedx-go"

	"mcpm/providers/source"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// skillComponent describes a skill, with each of its files as a part.
func skillComponent(name string, pin lock.Pin) cyclonedx.Component {
	ref := addr.Skill(name).String()
	kind, address, _ := strings.Cut(pin.Source, ":")
	component := cyclonedx.Component{Version: pin.Version}
	if kind == stack.GitKind {
		component.PackageURL = "pkg:generic/" + name + "@" + url.QueryEscape(pin.Version) + "?vcs_url=" +
			url.QueryEscape("git+"+address+"@"+pin.Digest)
	} else if !pin.IsFolder() {
		component = packageComponent(pin.Source, source.Package{Name: address, Version: pin.Version, Digest: pin.Digest})
	}
	properties := []cyclonedx.Property{{Name: "mcpm:source", Value: pin.Source}, {Name: "mcpm:digest", Value: pin.Digest}}
	if pin.Path != "" {
		properties = append(properties, cyclonedx.Property{Name: "mcpm:path", Value: pin.Path})
	}
	if pin.Provenance.State == lock.Verified {
		properties = append(properties, cyclonedx.Property{Name: "mcpm:builder", Value: pin.Provenance.Builder.String()})
	}
	var files []cyclonedx.Component
	for _, file := range sorted.Keys(pin.Contents) {
		sum := pin.Contents[file]
		hash := cyclonedx.Hash{Algorithm: cyclonedx.HashAlgoSHA256, Value: strings.TrimPrefix(sum.Digest, "sha256:")}
		files = append(files, cyclonedx.Component{
			BOMRef: ref + "/" + file, Type: cyclonedx.ComponentTypeFile, Name: file,
			Hashes:     &[]cyclonedx.Hash{hash},
			Properties: &[]cyclonedx.Property{{Name: "mcpm:executable", Value: strconv.FormatBool(sum.Executable)}},
		})
	}
	component.BOMRef, component.Name, component.Type = ref, ref, cyclonedx.ComponentTypeLibrary
	component.Properties, component.Components = &properties, &files
	return component
}
