package view

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"mcpm/plan/change"

	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/printable"
)

// SARIF is a log in the Static Analysis Results Interchange Format, version 2.1.0.
type SARIF struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver struct {
			Name  string      `json:"name"`
			Rules []sarifRule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

type sarifRule struct {
	ID finding.Rule `json:"id"`
}

type sarifResult struct {
	Rule         finding.Rule       `json:"ruleId"`
	Level        string             `json:"level"`
	Message      sarifText          `json:"message"`
	Locations    [1]sarifLocation   `json:"locations"`
	Fingerprints map[string]string  `json:"partialFingerprints"`
	Suppressions []sarifSuppression `json:"suppressions,omitempty"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			Line int `json:"startLine"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

type sarifSuppression struct {
	Kind          string `json:"kind"`
	Justification string `json:"justification"`
}

// widerRule is the rule id for a change that widens what a server may do.
const widerRule finding.Rule = "wider"

// NewSARIF returns a log with a result for each finding, and for each change that widens what a server may do. A
// result points at its block in the stack file. path is that file's path from the top of the repository, and lines
// maps each block to its line number.
func NewSARIF(report change.Report, path string, lines map[string]int) SARIF {
	findings := slices.Clone(report.Findings)
	slices.Reverse(findings)
	for _, c := range report.Changes {
		for _, widening := range c.Wider {
			findings = append(findings, finding.Finding{
				Rule: widerRule, Severity: finding.Warning, Address: c.Address,
				Message: fmt.Sprintf("%s is wider: %s", c.Address, widening),
			})
		}
	}
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Rules = "mcpm", []sarifRule{}
	// In a SARIF message, brackets would make a link and braces a placeholder.
	plain := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	for _, found := range findings {
		if !slices.Contains(driver.Rules, sarifRule{found.Rule}) {
			driver.Rules = append(driver.Rules, sarifRule{found.Rule})
		}
		result := sarifResult{
			Rule: found.Rule, Level: strings.Replace(string(found.Severity), string(finding.Info), "note", 1),
			Message: sarifText{plain.Replace(printable.Line(strings.TrimSpace(found.Message + ". " + found.Remedy)))},
			Fingerprints: map[string]string{
				"mcpm/v1": fmt.Sprintf("%.16x", sha256.Sum256([]byte(string(found.Rule)+found.Message))),
			},
		}
		location := &result.Locations[0].Physical
		location.Artifact.URI, location.Region.Line = (&url.URL{Path: path}).String(), lineOf(found, lines)
		if found.Waiver != nil {
			result.Suppressions = []sarifSuppression{{"inSource", printable.Line(advice(found))}}
		}
		run.Results = append(run.Results, result)
	}
	return SARIF{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}

func lineOf(found finding.Finding, lines map[string]int) int {
	blockLine := lines[string(found.Address.Kind())+"."+found.Address.Name()]
	if found.Address.Kind() == addr.KindStack && found.Rule == widerRule {
		return cmp.Or(lines["policy"], blockLine, 1)
	}
	return cmp.Or(blockLine, 1)
}
