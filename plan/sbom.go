package plan

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"path"
	"strings"

	"github.com/CycloneDX/cyclonedx-go"

	"mcpm/providers/source"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
)

// SBOM lists every locked package, and which server brings it in. It is drawn from
// the stack and the lock alone, and has no time or serial number, so it is the same wherever it is made.
func (w *Workspace) SBOM(ctx context.Context) (*cyclonedx.BOM, error) {
	w = w.nowhere()
	head, err := w.checkedOut(ctx, true)
	if err != nil {
		return nil, err
	}
	root := addr.Stack(head.config.Name).String()
	components, services, graph := []cyclonedx.Component{}, []cyclonedx.Service{}, []cyclonedx.Dependency{
		{Ref: root, Dependencies: &[]string{}},
	}
	packages := map[string]cyclonedx.Component{}
	for _, name := range keysOf(head.Record.Servers) {
		server, ref := serverObject(head.Record.Servers[name], head.Record.Root), addr.Server(name).String()
		*graph[0].Dependencies = append(*graph[0].Dependencies, ref)
		if server.URL != "" {
			services = append(services, cyclonedx.Service{
				BOMRef: ref, Name: name, Endpoints: &[]string{origin(head.Record.Servers[name].Remote.URL)},
			})
			continue
		}
		components = append(components, serverComponent(ref, server))
		if server.Source == "" {
			continue
		}
		tree, err := w.Supply.Packages(head.Pins[name])
		if err != nil {
			return nil, damagedLock(name, err)
		}
		var refs []string
		for _, pkg := range tree {
			component := packageComponent(server.Source, pkg)
			refs = append(refs, component.BOMRef)
			if packages[component.BOMRef].Hashes == nil {
				packages[component.BOMRef] = component
			}
		}
		graph = append(graph, cyclonedx.Dependency{Ref: ref, Dependencies: new(union(refs))})
	}
	for _, ref := range keysOf(packages) {
		components = append(components, packages[ref])
	}
	bom := cyclonedx.NewBOM()
	bom.Metadata = &cyclonedx.Metadata{
		Component: &cyclonedx.Component{BOMRef: root, Type: cyclonedx.ComponentTypeApplication, Name: head.config.Name},
	}
	bom.Components, bom.Services, bom.Dependencies = &components, &services, &graph
	return bom, nil
}

// origin leaves out a URL's query, which may hold a key.
func origin(address string) string {
	before, _, _ := strings.Cut(address, "?")
	return before
}

func serverComponent(ref string, server *ServerObject) cyclonedx.Component {
	properties := []cyclonedx.Property{{Name: "mcpm:source", Value: server.Source}}
	if server.Source == "" {
		properties[0] = cyclonedx.Property{Name: "mcpm:pinned", Value: "false"}
	} else if server.Provenance.State == lock.Verified {
		properties = append(properties, cyclonedx.Property{Name: "mcpm:builder", Value: server.Provenance.Builder.String()})
	}
	return cyclonedx.Component{
		BOMRef: ref, Type: cyclonedx.ComponentTypeApplication, Name: ref, Version: server.Version, Properties: &properties,
	}
}

func packageComponent(serverSource string, pkg source.Package) cyclonedx.Component {
	escape := strings.NewReplacer("%2F", "/").Replace
	kind, _, _ := strings.Cut(serverSource, ":")
	component := cyclonedx.Component{Type: cyclonedx.ComponentTypeLibrary, Name: pkg.Name, Version: pkg.Version}
	component.PackageURL = "pkg:" + kind + "/" + escape(url.QueryEscape(pkg.Name)) + "@" + url.QueryEscape(pkg.Version)
	// A Python release's digest stands for several wheels, and is no hash of a file.
	if sum, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(pkg.Digest, "sha512-")); err == nil &&
		len(sum) > 0 && kind == "npm" {
		component.Hashes = &[]cyclonedx.Hash{{Algorithm: cyclonedx.HashAlgoSHA512, Value: hex.EncodeToString(sum)}}
	}
	if sum, ok := strings.CutPrefix(pkg.Digest, "sha256:"); ok && kind == "oci" {
		component.Type, component.Hashes = cyclonedx.ComponentTypeContainer, &[]cyclonedx.Hash{
			{Algorithm: cyclonedx.HashAlgoSHA256, Value: sum},
		}
		component.PackageURL = "pkg:oci/" + path.Base(pkg.Name) + "@" + url.QueryEscape(pkg.Digest) + "?repository_url=" +
			url.QueryEscape(pkg.Name)
	}
	component.BOMRef = component.PackageURL
	return component
}
