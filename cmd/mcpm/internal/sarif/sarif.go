// Package sarif converts a plan's findings to SARIF, the format of code scanning services.
package sarif

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpm/plan/change"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/printable"
	"mcpm/spec/stack"
)

// Log is a log in the Static Analysis Results Interchange Format, version 2.1.0.
type Log struct {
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
	ColumnKind string        `json:"columnKind"`
	Results    []sarifResult `json:"results"`
}

type sarifRule struct {
	ID          finding.Rule `json:"id"`
	Title       sarifText    `json:"shortDescription"`
	Description sarifText    `json:"fullDescription"`
	Help        sarifText    `json:"help"`
}

// newSARIFRule fills in every text that GitHub requires. What is wrong, and what to do, is in each result's message.
func newSARIFRule(id finding.Rule) sarifRule {
	rule := sarifRule{
		ID: id, Title: sarifText{"MCP servers: " + strings.ReplaceAll(string(id), "-", " ")},
		Description: sarifText{fmt.Sprintf("mcpm reports a finding of the rule %s.", id)},
		Help:        sarifText{"The message says what to do. mcpm's docs/reference/findings.md describes the rule."},
	}
	if id == widerRule {
		rule.Description.Text = "The change gives a server more access, or loosens a check."
		rule.Help.Text = "Approve the change only if the server needs that."
	}
	return rule
}

type sarifResult struct {
	Rule         finding.Rule      `json:"ruleId"`
	Level        string            `json:"level"`
	Message      sarifText         `json:"message"`
	Locations    [1]sarifLocation  `json:"locations"`
	Fingerprints map[string]string `json:"partialFingerprints"`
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
			StartLine   int `json:"startLine"`
			StartColumn int `json:"startColumn"`
			EndLine     int `json:"endLine"`
			EndColumn   int `json:"endColumn"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// widerRule is the rule id for a change that widens what a server may do.
const widerRule finding.Rule = "wider"

// New returns a log with a result for each finding, and for each change that widens what a server may do. A
// result points at the first line of its block in the stack file, whose path from the top of the repository is path.
// Waived findings are left out, because GitHub ignores suppressions and would show them as open alerts.
func New(report change.Report, path string, file diag.File) Log {
	blockLines, lines := stack.BlockLines(file), strings.Split(string(file.Data), "\n")
	findings := slices.DeleteFunc(slices.Clone(report.Findings), func(f finding.Finding) bool { return f.Waiver != nil })
	// A plan has its most serious findings last, and the log has them first.
	slices.Reverse(findings)
	for _, c := range report.Changes {
		for _, widening := range c.Wider {
			findings = append(findings, finding.Finding{
				Rule: widerRule, Severity: finding.Warning, Address: c.Address,
				Message: fmt.Sprintf("%s is wider: %s", c.Address, widening),
			})
		}
	}
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.Rules = "mcpm", []sarifRule{}
	// In a SARIF message, brackets would make a link and braces a placeholder.
	plain := strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")
	for _, found := range findings {
		if !slices.Contains(driver.Rules, newSARIFRule(found.Rule)) {
			driver.Rules = append(driver.Rules, newSARIFRule(found.Rule))
		}
		result := sarifResult{
			Rule: found.Rule, Level: strings.Replace(string(found.Severity), string(finding.Info), "note", 1),
			Message: sarifText{plain.Replace(printable.Line(strings.TrimSpace(found.Message + ". " + found.Remedy)))},
			Fingerprints: map[string]string{
				"mcpm/v1": fmt.Sprintf("%.16x", sha256.Sum256([]byte(string(found.Rule)+found.Message))),
			},
		}
		location, line := &result.Locations[0].Physical, lineOf(found, blockLines)
		location.Artifact.URI = (&url.URL{Path: path}).String()
		region := &location.Region
		region.StartLine, region.StartColumn = line, 1
		region.EndLine, region.EndColumn = line, utf8.RuneCountInString(strings.TrimSuffix(lines[line-1], "\r"))+1
		run.Results = append(run.Results, result)
	}
	return Log{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}

// lineOf returns the line of the block that a finding is about, or 1. A stack as a whole gets wider through its policy,
// so that finding points at the policy block.
func lineOf(found finding.Finding, lines map[string]int) int {
	blockLine := lines[string(found.Address.Kind())+"."+found.Address.Name()]
	if found.Address.Kind() == addr.KindStack && found.Rule == widerRule {
		return cmp.Or(lines["policy"], blockLine, 1)
	}
	return cmp.Or(blockLine, 1)
}
