//go:build real && linux

package real

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestRealCosignSignsAnImage has the real cosign write each kind of signature into the real registry. Only the
// certificate authority and the log are stand-ins.
func TestRealCosignSignsAnImage(t *testing.T) {
	m := newIsolatedMachine(t)
	sigstore := filepath.Join(m.Home, "sigstore")
	if output, err := exec.Command("go", "build", "-o", sigstore, "../sigstore/serve").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	m.Write("registry.yml",
		"version: 0.1\nstorage: {filesystem: {rootdirectory: "+m.Home+"/data}}\nhttp: {addr: '127.0.0.1:5000'}\n")
	m.serve(5000, `docker-registry serve "$HOME/registry.yml"`)
	m.serve(5001, `"$HOME/sigstore" "$HOME/trusted_root.json"`)
	m.Write("provenance.json", `{"builder": {"id": "https://ci.example.test"}, "buildType": "test"}`)
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	token := encode(`{"alg": "RS256"}`) + "." +
		encode(`{"sub": "repo:acme/box", "repository": "acme/box", "workflow": "publish.yml"}`) + "." + encode("unchecked")

	prelude := `set -e; export COSIGN_PASSWORD= MCPM_TRUSTED_ROOT=$HOME/trusted_root.json TUF_MIRROR=http://127.0.0.1:5001
		PATH=$HOME/engine:$PATH:` + os.Getenv("MCPM_TEST_CHECKERS") + `
		keyless="--yes --use-signing-config=false --insecure-skip-verify --identity-token ` + token + `
			--fulcio-url http://127.0.0.1:5001 --rekor-url http://127.0.0.1:5001"
		keyed="--yes --use-signing-config=false --tlog-upload=false --key $HOME/cosign.key"
		old=--new-bundle-format=false slsa="--type slsaprovenance --predicate $HOME/provenance.json"
	` + wrapInIndex
	// The container engine does nothing, because only the lock matters.
	m.mustRun(prelude + "cd; cosign generate-key-pair; mkdir engine; ln -s /bin/true engine/docker")
	const builder, key = "github.com/acme/box (publish.yml)", "unknown (signed with a key"
	for i, step := range []struct{ sign, want string }{
		{"true", "unsigned"},
		{"cosign sign $keyless $old", builder},
		{"cosign attest $keyless $old $slsa", builder},
		// GitHub's MCP server is signed like this: the index of its platforms, once for each tag.
		{"signIndex() { index; cosign sign $keyless $old $1; cosign sign $keyless $old $1; }; signIndex", builder},
		{"cosign sign $keyless", builder},
		{"cosign sign $keyless $old --tlog-upload=false", "unknown (signed in a way"},
		{"cosign sign $keyed $old", key},
		{"cosign sign $keyed", key},
	} {
		repository := fmt.Sprint("127.0.0.1:5000/acme/box", i)
		m.Write("project/stack.hcl", fmt.Sprintf("stack \"demo\" {}\nserver \"box\" { source = \"oci:%s\" }\n", repository))
		output := m.mustRun(prelude + fmt.Sprintf(`rm -rf stack.lock.*; %s %s
			%s %[2]s:latest; mcpm lock --full; mcpm verify`, pushEmptyImage, repository, step.sign))
		if !strings.Contains(output, "built by    "+step.want) {
			t.Errorf("after %s: want it built by %q\n%s", step.sign, step.want, output)
		}
	}

	m.Write("project/stack.hcl", "stack \"demo\" {}\nserver \"box\" { source = \"oci:127.0.0.1:5000/mirror/box\" }\n")
	output := m.mustRun(prelude + `rm -rf stack.lock.*
		cosign copy 127.0.0.1:5000/acme/box1:latest 127.0.0.1:5000/mirror/box:latest; mcpm lock --full; mcpm verify`)
	if !strings.Contains(output, "built by    "+builder) {
		t.Errorf("want a mirror's copy to keep its builder\n%s", output)
	}
}

// pushEmptyImage is the start of a shell command, which pushes an image without layers to the repository that follows.
const pushEmptyImage = `push() {
	api=http://${1%%/*}/v2/${1#*/} config='{"os":"linux","architecture":"amd64","author":"'$1'"}'
	digest=sha256:$(printf %s "$config" | sha256sum | cut -c-64)
	upload=$(curl -fsS -X POST -w '%header{location}' "$api/blobs/uploads/")
	curl -fsS -X PUT -H 'Content-Type: application/octet-stream' -d "$config" "$upload&digest=$digest"
	kind=application/vnd.oci.image
	curl -fsS -X PUT -H "Content-Type: $kind.manifest.v1+json" "$api/manifests/latest" -d '{"schemaVersion": 2,
		"layers": [], "config": {"mediaType": "'$kind'.config.v1+json", "digest": "'$digest'", "size": '${#config}'}}'
}; push`

// wrapInIndex defines a shell function, which replaces the image that was pushed last with an index that lists it.
const wrapInIndex = `index() {
	curl -fsS -H "Accept: $kind.manifest.v1+json" -o ~/manifest "$api/manifests/latest"
	curl -fsS -X PUT -H "Content-Type: $kind.index.v1+json" "$api/manifests/latest" -d '{"schemaVersion": 2,
		"manifests": [{"mediaType": "'$kind'.manifest.v1+json", "platform": {"os": "linux", "architecture": "amd64"},
		"digest": "sha256:'$(sha256sum ~/manifest | cut -c-64)'", "size": '$(wc -c <~/manifest)'}]}'
}
`
