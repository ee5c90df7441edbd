package advisories

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
)

// Severity is how serious a vulnerability is.
type Severity string

// These are the severities. An advisory that nobody has rated is Unknown.
const (
	Unknown  Severity = ""
	Low      Severity = "low"
	Moderate Severity = "moderate"
	High     Severity = "high"
	Critical Severity = "critical"
)

// severities lists the severities from lowest to highest.
var severities = []Severity{Unknown, Low, Moderate, High, Critical}

// UnmarshalJSON reads an unrecognised rating as [Unknown], because each database has its own scale.
func (s *Severity) UnmarshalJSON(data []byte) error {
	var word string
	_ = json.Unmarshal(data, &word)
	*s = Severity(strings.ToLower(word))
	switch {
	case *s == "medium":
		*s = Moderate
	case !slices.Contains(severities, *s):
		*s = Unknown
	}
	return nil
}

// severityOf returns the severity that the CVSS rating scale gives to a score from 0 to 10.
func severityOf(score float64) Severity {
	switch {
	case score >= 9:
		return Critical
	case score >= 7:
		return High
	case score >= 4:
		return Moderate
	case score > 0:
		return Low
	}
	return Unknown
}

// cvssWeights holds the non-zero weights of the CVSS 3 base metrics.
var cvssWeights = map[string]float64{
	"AV:N": 0.85, "AV:A": 0.62, "AV:L": 0.55, "AV:P": 0.2,
	"AC:L": 0.77, "AC:H": 0.44,
	"PR:N": 0.85, "PR:L": 0.62, "PR:H": 0.27,
	"UI:N": 0.85, "UI:R": 0.62,
	"C:H": 0.56, "C:L": 0.22, "I:H": 0.56, "I:L": 0.22, "A:H": 0.56, "A:L": 0.22,
}

// cvssWeightsAcrossScopes overrides [cvssWeights] for a vector whose scope changes (S:C).
var cvssWeightsAcrossScopes = map[string]float64{"PR:L": 0.68, "PR:H": 0.5}

// baseScore applies the CVSS 3.1 equations to a vector. It returns 0 for a vector of another version, or one that
// lacks a metric.
func baseScore(vector string) float64 {
	if !strings.HasPrefix(vector, "CVSS:3.") {
		return 0
	}
	metrics := strings.Split(vector, "/")
	scopeChanges := slices.Contains(metrics, "S:C")
	weight := map[string]float64{}
	for _, metric := range metrics {
		name, _, _ := strings.Cut(metric, ":")
		weight[name] = cvssWeights[metric]
		if higher, ok := cvssWeightsAcrossScopes[metric]; ok && scopeChanges {
			weight[name] = higher
		}
	}
	exploitability := 8.22 * weight["AV"] * weight["AC"] * weight["PR"] * weight["UI"]
	loss := 1 - (1-weight["C"])*(1-weight["I"])*(1-weight["A"])
	if exploitability == 0 || loss == 0 {
		return 0
	}
	score := 6.42*loss + exploitability
	if scopeChanges {
		score = 1.08 * (7.52*(loss-0.029) - 3.25*math.Pow(loss-0.02, 15) + exploitability)
	}
	// CVSS rounds the score up to one decimal. It is first rounded to five decimals, so that a floating-point error
	// cannot add a tenth.
	return math.Ceil(math.Round(min(score, 10)*1e5)/1e4) / 10
}
