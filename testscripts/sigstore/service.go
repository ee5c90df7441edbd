package sigstore

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"mcpm/spec/lock"
)

// Handler serves the two requests that cosign makes to sign without a key: Fulcio's for a certificate, and Rekor's
// for a log entry. It takes the builder from the claims of a GitHub Actions token, whose signature it does not check.
func (a *Authority) Handler() http.Handler {
	mux := http.NewServeMux()
	for route, answer := range map[string]func(*http.Request) (string, []byte, error){
		"POST /api/v1/signingCert": a.certify, "POST /api/v1/log/entries": a.record,
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, request *http.Request) {
			contentType, body, err := answer(request)
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			w.Header().Set("Content-Type", contentType)
			w.WriteHeader(http.StatusCreated)
			_, _ = w.Write(body)
		})
	}
	return mux
}

// certify answers Fulcio's request for a signing certificate.
func (a *Authority) certify(request *http.Request) (contentType string, body []byte, err error) {
	var asked struct{ PublicKey struct{ Content []byte } }
	var claims struct{ Repository, Workflow string }
	_, afterHeader, _ := strings.Cut(request.Header.Get("Authorization"), ".")
	encodedClaims, _, _ := strings.Cut(afterHeader, ".")
	token, err := base64.RawURLEncoding.DecodeString(encodedClaims)
	if err := errors.Join(err, json.Unmarshal(token, &claims), json.NewDecoder(request.Body).Decode(&asked)); err != nil {
		return "", nil, err
	}
	key, err := cryptoutils.UnmarshalPEMToPublicKey(asked.PublicKey.Content)
	if err != nil {
		return "", nil, err
	}
	builder := lock.Builder{
		Repository: "https://github.com/" + claims.Repository, Workflow: ".github/workflows/" + claims.Workflow,
	}
	leaf, err := a.issue(Statement{Builder: builder}, key, time.Now())
	chain := slices.Concat(certificatePEM(leaf), certificatePEM(a.certificate.Raw))
	return "application/pem-certificate-chain", chain, err
}

// record answers Rekor's request to add a log entry.
func (a *Authority) record(request *http.Request) (contentType string, response []byte, err error) {
	body, err := canonicalEntry(request)
	if err != nil {
		return "", nil, err
	}
	l, rootHash := a.signatureLog, leafHash(body)
	entry := l.entry(body, time.Now())
	entry["verification"] = object{
		"signedEntryTimestamp": sign(l.key, encode(entry)),
		"inclusionProof": object{
			"logIndex": 0, "treeSize": 1, "hashes": []string{}, "rootHash": hex.EncodeToString(rootHash),
			"checkpoint": l.checkpoint(rootHash),
		},
	}
	return "application/json", encode(object{hex.EncodeToString(rootHash): entry}), nil
}

// canonicalEntry returns what Rekor stores for a proposed entry. Of an envelope, it keeps only the hashes.
func canonicalEntry(request *http.Request) ([]byte, error) {
	var proposed object
	if err := json.NewDecoder(request.Body).Decode(&proposed); err != nil || proposed["kind"] != "dsse" {
		return encode(proposed), err
	}
	var entry struct {
		Spec struct {
			ProposedContent struct {
				Envelope  string
				Verifiers [1][]byte
			}
		}
	}
	var envelope struct {
		Payload    []byte
		Signatures [1]struct{ Sig []byte }
	}
	content := &entry.Spec.ProposedContent
	err := errors.Join(json.Unmarshal(encode(proposed), &entry), json.Unmarshal([]byte(content.Envelope), &envelope))
	return entryBody([]byte(content.Envelope), envelope.Payload, envelope.Signatures[0].Sig, content.Verifiers[0]), err
}
