// Package sbom implements "mcpm sbom", which lists every locked package in a CycloneDX document.
package sbom

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"path"
	"strings"

	"github.com/CycloneDX/cyclonedx-go"

	"mcpm/plan"
	"mcpm/plan/resource"
	"mcpm/plan/resource/server"
	"mcpm/plan/workspace"
	"mcpm/providers/source"
	"mcpm/spec/addr"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// Make lists every locked package, and the servers that depend on it. The document comes from the stack and the
// lock alone, and has no timestamp or serial number, so it is reproducible.
func Make(ctx context.Context, ws *workspace.Workspace) (*cyclonedx.BOM, error) {
	desired, err := plan.TeamDesiredFromLock(ctx, ws)
	if err != nil {
		return nil, err
	}
	root := addr.Stack(desired.Stack.Name).String()
	components, services := []cyclonedx.Component{}, []cyclonedx.Service{}
	graph := []cyclonedx.Dependency{{Ref: root, Dependencies: &[]string{}}}
	packages := map[string]cyclonedx.Component{}
	for _, name := range sorted.Keys(desired.Record.Servers) {
		object, ref := server.ObjectOf(desired.Record, name, desired.Record.Root), addr.Server(name).String()
		*graph[0].Dependencies = append(*graph[0].Dependencies, ref)
		if object.URL != "" {
			services = append(services, cyclonedx.Service{
				BOMRef: ref, Name: name, Endpoints: &[]string{withoutQuery(desired.Record.Servers[name].Remote.URL)},
			})
			continue
		}
		components = append(components, serverComponent(ref, object))
		if object.Source == "" {
			continue
		}
		tree, err := ws.Sources.Packages(desired.Pins[name])
		if err != nil {
			return nil, resource.DamagedLockError(name, err)
		}
		var refs []string
		for _, pkg := range tree {
			component := packageComponent(object.Source, pkg)
			refs = append(refs, component.BOMRef)
			// Several servers can share a package. An occurrence that has a hash is preferred.
			if packages[component.BOMRef].Hashes == nil {
				packages[component.BOMRef] = component
			}
		}
		graph = append(graph, cyclonedx.Dependency{Ref: ref, Dependencies: new(sorted.Union(refs))})
	}
	for _, name := range sorted.Keys(desired.Skills) {
		components = append(components, skillComponent(name, desired.Skills[name].Pin))
		*graph[0].Dependencies = append(*graph[0].Dependencies, addr.Skill(name).String())
	}
	for _, ref := range sorted.Keys(packages) {
		components = append(components, packages[ref])
	}
	bom := cyclonedx.NewBOM()
	bom.Metadata = &cyclonedx.Metadata{
		Component: &cyclonedx.Component{BOMRef: root, Type: cyclonedx.ComponentTypeApplication, Name: desired.Stack.Name},
	}
	bom.Components, bom.Services, bom.Dependencies = &components, &services, &graph
	return bom, nil
}

// withoutQuery leaves out a URL's query, which may hold a key.
func withoutQuery(address string) string {
	before, _, _ := strings.Cut(address, "?")
	return before
}

func serverComponent(ref string, object *server.Object) cyclonedx.Component {
	properties := []cyclonedx.Property{{Name: "mcpm:source", Value: object.Source}}
	if object.Source == "" {
		properties[0] = cyclonedx.Property{Name: "mcpm:pinned", Value: "false"}
	} else if object.Provenance.State == lock.Verified {
		properties = append(properties, cyclonedx.Property{Name: "mcpm:builder", Value: object.Provenance.Builder.String()})
	}
	return cyclonedx.Component{
		BOMRef: ref, Type: cyclonedx.ComponentTypeApplication, Name: ref, Version: object.Version, Properties: &properties,
	}
}

// packageComponent describes one package of a server's tree, and identifies it by its package URL.
func packageComponent(serverSource string, pkg source.Package) cyclonedx.Component {
	escape := strings.NewReplacer("%2F", "/").Replace
	kind, _, _ := strings.Cut(serverSource, ":")
	component := cyclonedx.Component{Type: cyclonedx.ComponentTypeLibrary, Name: pkg.Name, Version: pkg.Version}
	component.PackageURL = "pkg:" + kind + "/" + escape(url.QueryEscape(pkg.Name)) + "@" + url.QueryEscape(pkg.Version)
	// Only an npm digest is the hash of one file. A Python release's digest covers several wheels.
	if sum, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(pkg.Digest, "sha512-")); err == nil &&
		len(sum) > 0 && kind == "npm" {
		component.Hashes = &[]cyclonedx.Hash{{Algorithm: cyclonedx.HashAlgoSHA512, Value: hex.EncodeToString(sum)}}
	}
	if sum, ok := strings.CutPrefix(pkg.Digest, "sha256:"); ok && kind == "oci" {
		component.Type = cyclonedx.ComponentTypeContainer
		component.Hashes = &[]cyclonedx.Hash{{Algorithm: cyclonedx.HashAlgoSHA256, Value: sum}}
		component.PackageURL = "pkg:oci/" + path.Base(pkg.Name) + "@" + url.QueryEscape(pkg.Digest) + "?repository_url=" +
			url.QueryEscape(pkg.Name)
	}
	if sum, ok := strings.CutPrefix(pkg.Digest, "sha256:"); ok && kind == stack.BundleKind {
		component.Hashes = &[]cyclonedx.Hash{{Algorithm: cyclonedx.HashAlgoSHA256, Value: sum}}
		component.PackageURL = "pkg:generic/" + url.PathEscape(pkg.Name) + "@" + url.QueryEscape(pkg.Version) +
			"?download_url=" + url.QueryEscape(strings.TrimPrefix(serverSource, kind+":"))
	}
	component.BOMRef = component.PackageURL
	return component
}
