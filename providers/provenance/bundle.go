package provenance

import (
	"crypto/x509"

	"github.com/sigstore/sigstore-go/pkg/bundle"

	"mcpm/spec/printable"
)

const (
	// maxBundles allows for a Python release with a wheel for every platform.
	maxBundles = 512
	// maxSize limits the total size of one release's bundles.
	maxSize = 32 << 20
)

func checkLimits(count, size int) error {
	switch {
	case count > maxBundles:
		return invalidf("the provenance has more than %d bundles, the most that mcpm reads", maxBundles)
	case size > maxSize:
		return invalidf("the provenance is larger than %d MiB, the most that mcpm reads", maxSize>>20)
	}
	return nil
}

// parsedBundle is a Sigstore bundle, a signature with its certificate and log entry, whichever format it was stored in.
type parsedBundle struct {
	*bundle.Bundle
	// payload is the signed message in cosign's older "simple signing" format. A bundle holds only the message's digest.
	payload []byte
}

func totalSize(bundles [][]byte) (size int) {
	for _, data := range bundles {
		size += len(data)
	}
	return size
}

func parseAll(bundles [][]byte) (parsed []parsedBundle, err error) {
	if err := checkLimits(len(bundles), totalSize(bundles)); err != nil {
		return nil, err
	}
	parsed = make([]parsedBundle, len(bundles))
	for i, data := range bundles {
		parsed[i], err = parseBundle(data)
		if err != nil {
			return nil, err
		}
	}
	return parsed, nil
}

func parseBundle(data []byte) (parsed parsedBundle, err error) {
	if layer, ok := parseLayer(data); ok {
		parsed.Bundle, err = bundleFromLayer(layer)
		parsed.payload = layer.Content
	} else {
		parsed.Bundle = new(bundle.Bundle)
		err = parsed.UnmarshalJSON(data)
	}
	if err != nil {
		return parsedBundle{}, invalidf("the provenance is not a Sigstore bundle that mcpm can read (%.200s)",
			printable.Line(err.Error()))
	}
	return parsed, nil
}

// isCertifiedStatement reports whether a bundle is a statement signed with a certificate. Other bundles are of no
// use: a signature by a bare key names no builder, and a signature over bare bytes names no package.
func isCertifiedStatement(b parsedBundle) bool {
	return b.GetDsseEnvelope() != nil && b.GetVerificationMaterial().GetPublicKey() == nil
}

// leafOf returns the bundle's signing certificate, the leaf of its chain. It returns nil if that is missing or
// unreadable.
func leafOf(b parsedBundle) *x509.Certificate {
	content, err := b.VerificationContent()
	if err != nil {
		return nil
	}
	return content.Certificate()
}
