package provenance

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/testscripts/sigstore"
)

// samplesDir holds real provenance. Other people made it, so it is kept outside the repository.
const samplesDir = "../../../shared/data/provenance"

type sample struct {
	file, root                       string
	name, digest                     string
	repository, id, workflow, commit string
}

var samples = []sample{
	{
		file: "npm-getmcpm-cli-0.21.0.attestations.json", name: "pkg:npm/%40getmcpm/cli@0.21.0",
		digest: "23117a9a43617d3489520d246685ade7cf09bd8b1e7371462c4f224fcdad95ad" +
			"cdc7728fb76d8fcb59c16d16e2fa129198984078663f5f1ab0cde5d20b4761af",
		repository: "getmcpm/cli", id: "1194736883", workflow: "publish.yml", commit: "2bc07259",
	}, {
		file: "npm-sigstore-0.4.0.attestations.json", name: "pkg:npm/sigstore@0.4.0",
		digest: "282c0c5fa936d264321643581b65d3de5c0af6ed4fdfac12f5851115df39cc25" +
			"cfaf0ad22d908487bfef30114d61c25746206d1834be4f8fd1659178f77cc004",
		repository: "sigstore/sigstore-js", commit: "8a2ee2fd",
	}, {
		file: "npm-sigstore-1.3.0.bundle.json", name: "pkg:npm/sigstore@1.3.0",
		digest: "76176ffa33808b54602c7c35de5c6e9a4deb96066dba6533f50ac234f4f1f4c6" +
			"b3527515dc17c06fbe2860030f410eee69ea20079bd3a2c6f3dcf3b329b10751",
		repository: "sigstore/sigstore-js", id: "495574555", workflow: "release.yml", commit: "dae8bd8e",
	}, {
		file: "npm-sigstore-2.0.0.bundle.json", name: "pkg:npm/sigstore@2.0.0",
		digest: "46d4e2f74c4877316640000a6fdf8a8b59f1e0847667973e9859f774dd31b8f1" +
			"e0937813b777fb66a2ac67d50540fe34640966eee9fc2ccca387082b4c85cd3c",
		repository: "sigstore/sigstore-js", id: "495574555", workflow: "release.yml", commit: "f0b49a04",
	}, {
		file: "npm-gundam-visor-1.0.1.attestations.json", name: "pkg:npm/gundam-visor@1.0.1",
		digest: "8d9d7972f676516c75014aa074e11ae604d98f0b64ec6725a61e2838ff3dab16" +
			"2118fa71433fb31e1550d30bd0dec9d086ce032b94457b583900c507acf39c40",
		repository: "ramonpetgrave64/gundam-visor", id: "810002373", workflow: "npm-publish.yml", commit: "59950082",
	}, {
		file: "npm-provenance-npm-test-1.0.5.attestations.json", name: "pkg:npm/%40laurentsimon/provenance-npm-test@1.0.5",
		digest: "563bc6d88c7cc60917b13cf4838473eeea6ec7ea0430f2672b16f43c2a5c82c2" +
			"39949c7cae7fe13bbe3b30d0571c3e56de624aa31ea43c98c12f1f190b8a7ca0",
		repository: "laurentsimon/provenance-npm-test", id: "602223945", workflow: "release-slsa3.yml", commit: "34490b44",
	}, {
		file: "rekor2-dsse.bundle.json", root: "rekor2-dsse.", name: "a.txt",
		digest:     "a0cfc71271d6e278e57cd332ff957c3f7043fdda354c4cbb190a30d56efa01bf",
		repository: "sigstore-conformance/extremely-dangerous-public-oidc-beacon", id: "632596897",
		workflow: "extremely-dangerous-oidc-beacon.yml", commit: "977e8d08",
	},
}

func (s sample) verifier() *Verifier {
	return New(Options{RootFile: filepath.Join(samplesDir, s.root+"trusted_root.json")})
}

func (s sample) subjects() []source.Subject {
	digest := must(hex.DecodeString(s.digest))
	return []source.Subject{
		{Names: []string{s.name}, Algorithm: map[int]string{32: "sha256", 64: "sha512"}[len(digest)], Digest: digest},
	}
}

// read returns the provenance, and the registry's key-signed statement if there is one.
func (s sample) read(t testing.TB) (provenance []byte, published [][]byte) {
	data, err := os.ReadFile(filepath.Join(samplesDir, s.file))
	if err != nil {
		t.Skipf("the real samples are not here: %v", err)
	}
	var answer struct {
		Attestations []struct {
			PredicateType string
			Bundle        json.RawMessage
		}
	}
	if err := json.Unmarshal(data, &answer); err != nil {
		t.Fatal(err)
	}
	for _, attestation := range answer.Attestations {
		if strings.HasPrefix(attestation.PredicateType, "https://slsa.dev/") {
			data = attestation.Bundle
		} else {
			published = append(published, attestation.Bundle)
		}
	}
	return data, published
}

func TestRealSamplesVerify(t *testing.T) {
	for _, s := range samples {
		t.Run(s.file, func(t *testing.T) {
			provenance, published := s.read(t)
			stored := must(DecodeBundles(must(EncodeBundles(append(published, provenance)))))
			got, err := provenanceOf(t, s.verifier(), stored, s.subjects())
			want := lock.Builder{
				Issuer: sigstore.GitHub, Repository: "https://github.com/" + s.repository, RepositoryID: s.id,
				OwnerID: got.Builder.OwnerID,
			}
			if s.workflow != "" {
				want.Workflow = ".github/workflows/" + s.workflow
			}
			if err != nil || got.State != lock.Verified || got.Builder != want || !strings.HasPrefix(got.Commit, s.commit) ||
				(want.OwnerID == "") != (s.id == "") {
				t.Errorf("got %+v, %v, want %+v at %s", got, err, want, s.commit)
			}
			if got, err := provenanceOf(t, s.verifier(), published, s.subjects()); err != nil || got.State != lock.Absent {
				t.Errorf("without the provenance: got %+v, %v", got, err)
			}
		})
	}
}

func TestRealSamplesFailWithOneByteChanged(t *testing.T) {
	for _, s := range samples {
		t.Run(s.file, func(t *testing.T) {
			provenance, _ := s.read(t)
			verifier, parsed := s.verifier(), must(parseAll([][]byte{provenance}))[0]
			reject := func(bundle []byte, subjects []source.Subject, reason string) {
				t.Helper()
				_, err := provenanceOf(t, verifier, [][]byte{bundle}, subjects)
				wantInvalid(t, err, reason)
			}
			envelope := parsed.GetDsseEnvelope()
			for _, part := range [][]byte{envelope.GetPayload(), envelope.GetSignatures()[0].GetSig(), leafOf(parsed).Raw} {
				for _, offset := range []int{0, len(part) / 2, len(part) - 1} {
					changed := bytes.Clone(part)
					changed[offset] ^= 1
					encode := base64.StdEncoding.AppendEncode
					reject(bytes.Replace(provenance, encode(nil, part), encode(nil, changed), 1), s.subjects(), "provenance")
				}
			}
			otherBytes, otherName := s.subjects(), s.subjects()
			otherBytes[0].Digest[0] ^= 1
			otherName[0].Names[0] += "0"
			reject(provenance, otherBytes, "other bytes")
			reject(provenance, otherName, "another package")
		})
	}
}

func TestStagingLogIsUnknownToThePublicRoot(t *testing.T) {
	fromStaging := samples[len(samples)-1]
	provenance, _ := fromStaging.read(t)
	_, err := provenanceOf(t, samples[0].verifier(), [][]byte{provenance}, fromStaging.subjects())
	wantInvalid(t, err, "does not trust")
}
