package scratch

import (
	_ "embed"
	"strings"
)

var (
	//go:embed witness.js
	nodeWitness string
	//go:embed witness.py
	pythonWitness string
)

// Witness returns a Node MCP server whose tool "look" writes into ~/seen.json
// how it was started. The label tells this copy of the code from others.
func Witness(label string) string { return strings.Replace(nodeWitness, "CODE", label, 1) }

// PythonWitness is [Witness] as a Python module with a function main.
func PythonWitness(label string) string { return strings.Replace(pythonWitness, "CODE", label, 1) }
