package provenance

import (
	"crypto"
	"crypto/ed25519"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/theupdateframework/go-tuf/v2/metadata"
)

// publisher is a TUF repository on loopback, with one key for every role.
type publisher struct {
	// options point at the repository, with an empty cache.
	options  Options
	files    sync.Map
	down     atomic.Bool
	requests atomic.Int32

	signer               signature.Signer
	rootVersion, version int64
}

func newPublisher(t *testing.T) *publisher {
	p := &publisher{}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.options = Options{CacheDir: t.TempDir(), TUFURL: server.URL, TUFRootFile: writeFile(t, p.rotateKey())}
	return p
}

func (p *publisher) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.requests.Add(1)
	switch data, found := p.files.Load(r.URL.Path); {
	case p.down.Load():
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusServiceUnavailable)
	case found:
		_, _ = w.Write(data.([]byte))
	default:
		http.NotFound(w, r)
	}
}

func nextWeek() time.Time { return time.Now().AddDate(0, 0, 7).UTC() }

// rotateKey publishes and returns a root.json with a new key, signed by the old one too.
func (p *publisher) rotateKey() []byte {
	public, private, _ := ed25519.GenerateKey(nil)
	root := metadata.Root(nextWeek())
	for _, role := range metadata.TOP_LEVEL_ROLE_NAMES {
		must(root, root.Signed.AddKey(must(metadata.KeyFromPublicKey(public)), role))
	}
	p.rootVersion++
	root.Signed.Version = p.rootVersion
	if p.signer != nil {
		must(root.Sign(p.signer))
	}
	p.signer = must(signature.LoadSigner(private, crypto.Hash(0)))
	return serveSigned(p, fmt.Sprintf("/%d.root.json", p.rootVersion), root)
}

// publish returns the path at which the trusted root is served.
func (p *publisher) publish(trustedRoot []byte, expires time.Time) string {
	p.version++
	target := must(metadata.TargetFile().FromBytes(rootTarget, trustedRoot, "sha256"))
	path := "/targets/" + hex.EncodeToString(target.Hashes["sha256"]) + "." + rootTarget
	p.files.Store(path, trustedRoot)

	targets, snapshot := metadata.Targets(nextWeek()), metadata.Snapshot(nextWeek())
	timestamp := metadata.Timestamp(expires)
	targets.Signed.Version, targets.Signed.Targets[rootTarget] = p.version, target
	snapshot.Signed.Version, snapshot.Signed.Meta["targets.json"] = p.version, metadata.MetaFile(p.version)
	timestamp.Signed.Version, timestamp.Signed.Meta["snapshot.json"] = p.version, metadata.MetaFile(p.version)
	serveSigned(p, fmt.Sprintf("/%d.targets.json", p.version), targets)
	serveSigned(p, fmt.Sprintf("/%d.snapshot.json", p.version), snapshot)
	serveSigned(p, "/timestamp.json", timestamp)
	return path
}

func serveSigned[T metadata.Roles](p *publisher, path string, role *metadata.Metadata[T]) []byte {
	must(role.Sign(p.signer))
	data := must(role.ToBytes(false))
	p.files.Store(path, data)
	return data
}
