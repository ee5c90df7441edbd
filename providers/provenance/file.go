package provenance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"mcpm/providers/disk"
)

// FileName is the file in a server's lock folder that keeps its Sigstore bundles, which are the signed
// statements of who built the package.
const FileName = "provenance.json"

type bundlesFile struct {
	disk.Versioned
	Bundles []json.RawMessage `json:"bundles"`
}

var bundlesFormat = disk.Format[bundlesFile]{
	Name:    "provenance file",
	Version: 1,
	Remedy:  `Restore it from git, or run "mcpm lock --upgrade" to pin the server anew`,
}

// EncodeBundles returns the content of [FileName]. The result does not depend on the order, duplicates or formatting of
// the bundles. An unreadable bundle causes an [*InvalidError].
func EncodeBundles(bundles [][]byte) ([]byte, error) {
	parsed, err := parseAll(bundles)
	if err != nil {
		return nil, err
	}
	canonical := make([]json.RawMessage, len(parsed))
	for i, b := range parsed {
		canonical[i], err = canonicalJSON(b, bundles[i])
		if err != nil {
			return nil, fmt.Errorf("writing %s: %w", FileName, err)
		}
	}
	slices.SortFunc(canonical, func(a, b json.RawMessage) int { return bytes.Compare(a, b) })
	canonical = slices.CompactFunc(canonical, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
	data, err := json.MarshalIndent(bundlesFile{bundlesFormat.Current(), canonical}, "", "  ")
	if err != nil {
		return nil, fmt.Errorf("writing %s: %w", FileName, err)
	}
	data = append(data, '\n')
	if err := checkLimits(len(canonical), len(data)); err != nil {
		return nil, err
	}
	return data, nil
}

// canonicalJSON encodes a bundle with sorted keys, because protobuf guarantees no order. A signature in cosign's older
// format stays in that format, because converting it to a bundle would lose its payload.
func canonicalJSON(b parsedBundle, original []byte) (json.RawMessage, error) {
	if layer, ok := parseLayer(original); ok {
		return json.Marshal(layer)
	}
	data, err := b.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var fields map[string]any
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

// DecodeBundles returns the bundles in the content of [FileName], unverified.
func DecodeBundles(content []byte) ([][]byte, error) {
	if err := checkLimits(0, len(content)); err != nil {
		return nil, err
	}
	decoded, err := bundlesFormat.Decode(disk.Snapshot{Path: FileName, Content: disk.Present(content)})
	if err != nil {
		return nil, err
	}
	if err := checkLimits(len(decoded.Bundles), len(content)); err != nil {
		return nil, err
	}
	bundles := make([][]byte, len(decoded.Bundles))
	for i, raw := range decoded.Bundles {
		bundles[i] = raw
	}
	return bundles, nil
}
