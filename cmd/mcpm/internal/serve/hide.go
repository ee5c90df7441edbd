package serve

import (
	"slices"
	"strings"

	"mcpm/guard/pins"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// hideDefinitions removes the text of other servers' tools, and any tool name that could hold a sentence. A plan
// shows that text for a person to review, but here a model would read it and might obey it.
func hideDefinitions(differences []pins.Difference) {
	const maxNameLength = 64
	for i, difference := range differences {
		differences[i].Lines = nil
		if len(difference.Name) > maxNameLength || strings.ContainsAny(difference.Name, " \n") {
			differences[i].Name = "(an odd name)"
		}
	}
}

// rulesThatQuoteNames lists the rules whose messages hold names that a server chose.
var rulesThatQuoteNames = []finding.Rule{
	finding.FirstUse, finding.PoisonedDefinition, finding.ToolCollision, finding.ToolLimit, finding.ToolShadowing,
}

// hideServerTextIn removes text that other servers wrote from the findings, so that a model does not read it.
func hideServerTextIn(findings []finding.Finding) {
	for i, found := range findings {
		findings[i].Output = nil
		if slices.Contains(rulesThatQuoteNames, found.Rule) && found.Address.Kind() == addr.KindServer {
			findings[i].Message = found.Address.String() +
				` has a finding about its tools, which "mcpm plan" shows to a person`
		}
	}
}
