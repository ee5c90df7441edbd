package ociregistry

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

const bundleMediaType = "application/vnd.dev.sigstore.bundle.v0.3+json"

// Publisher pushes to a registry, which may be a real one.
type Publisher struct {
	// Host is the registry's address and port, which form the start of an image's name.
	Host           string
	User, Password string
}

// Image describes an image to build. Equal descriptions give equal digests.
type Image struct {
	// Files maps a path to its content. Every file is executable.
	Files map[string]string
	// Layers are added on top of Files, and are served unchanged. See [Archive].
	Layers [][]byte
	// OnlyLayers leaves out the layer for Files.
	OnlyLayers      bool
	Entrypoint, Cmd []string
	Env             []string
	WorkingDir      string
	Labels          map[string]string
	// Platforms lists the platforms in the image's index. The default is linux/amd64 and linux/arm64.
	Platforms []string
	// NoIndex pushes only the first platform's manifest, without an index.
	NoIndex bool
}

// Push publishes an image under a tag, and returns its digest.
func (p Publisher) Push(repo, tag string, image Image) (digest string) {
	platforms := image.Platforms
	if platforms == nil {
		platforms = []string{"linux/amd64", "linux/arm64"}
	}
	var index v1.ImageIndex = empty.Index
	for _, text := range platforms {
		platform := must(v1.ParsePlatform(text))
		built := image.build(platform)
		if image.NoIndex {
			check(remote.Write(p.repository(repo).Tag(tag), built, p.options()...))
			return must(built.Digest()).String()
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: built, Descriptor: v1.Descriptor{Platform: platform},
		})
	}
	check(remote.WriteIndex(p.repository(repo).Tag(tag), index, p.options()...))
	return must(index.Digest()).String()
}

// Attach publishes a Sigstore bundle as a referrer of an image.
func (p Publisher) Attach(repo, digest string, bundle []byte) {
	p.AttachAs(repo, digest, bundleMediaType, bundle)
}

// AttachAs publishes content of any type as a referrer of an image.
func (p Publisher) AttachAs(repo, digest, mediaType string, content []byte) {
	subject := must(remote.Head(p.repository(repo).Digest(digest), p.options()...))
	artifact := must(mutate.AppendLayers(blank("application/vnd.oci.empty.v1+json"),
		static.NewLayer(content, types.MediaType(mediaType))))
	artifact = mutate.Subject(artifact, *subject).(v1.Image)
	check(remote.Write(p.repository(repo).Digest(must(artifact.Digest()).String()), artifact, p.options()...))
}

// AttachLegacy adds a signature to the tag under which cosign 2 keeps the signatures of a digest.
func (p Publisher) AttachLegacy(repo, digest string, payload []byte, annotations map[string]string) {
	tag := p.repository(repo).Tag(strings.Replace(digest, ":", "-", 1) + ".sig")
	signatures, err := remote.Image(tag, p.options()...)
	if err != nil {
		signatures = blank(types.OCIConfigJSON)
	}
	layer := static.NewLayer(payload, "application/vnd.dev.cosign.simplesigning.v1+json")
	signatures = must(mutate.Append(signatures, mutate.Addendum{Layer: layer, Annotations: annotations}))
	check(remote.Write(tag, signatures, p.options()...))
}

// Delete removes a tag, or a manifest by its digest.
func (p Publisher) Delete(repo, tagOrDigest string) {
	var reference name.Reference = p.repository(repo).Tag(tagOrDigest)
	if strings.Contains(tagOrDigest, ":") {
		reference = p.repository(repo).Digest(tagOrDigest)
	}
	check(remote.Delete(reference, p.options()...))
}

// DockerConfig returns the .docker/config.json of a user who has logged in to the registry. The configuration is
// empty if the registry needs no login.
func (p Publisher) DockerConfig() string {
	if p.User == "" {
		return "{}"
	}
	return fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, p.Host,
		base64.StdEncoding.EncodeToString([]byte(p.User+":"+p.Password)))
}

func (p Publisher) repository(repo string) name.Repository {
	return must(name.NewRepository(p.Host + "/" + repo))
}

func (p Publisher) options() []remote.Option {
	return []remote.Option{remote.WithAuth(&authn.Basic{Username: p.User, Password: p.Password})}
}

func (i Image) build(platform *v1.Platform) v1.Image {
	configured := must(mutate.ConfigFile(blank(types.OCIConfigJSON), &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: i.Entrypoint, Cmd: i.Cmd, Env: i.Env, WorkingDir: i.WorkingDir, Labels: i.Labels},
	}))
	var files []Entry
	for _, path := range slices.Sorted(maps.Keys(i.Files)) {
		files = append(files, File(strings.TrimPrefix(path, "/"), i.Files[path]))
	}
	layers := i.Layers
	if !i.OnlyLayers {
		layers = append([][]byte{Archive(files...)}, layers...)
	}
	for _, layer := range layers {
		configured = must(mutate.AppendLayers(configured, static.NewLayer(layer, types.OCIUncompressedLayer)))
	}
	return configured
}

// blank returns an OCI image without layers, whose configuration has the given media type.
func blank(config types.MediaType) v1.Image {
	return mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), config)
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
