package scratch

import (
	_ "embed"
	"strings"
)

var (
	//go:embed recording.js
	nodeRecordingServer string
	//go:embed recording.py
	pythonRecordingServer string
)

// RecordingServer returns a Node MCP server whose tool "look" records in ~/observed.json how the server was started.
// The label is recorded too, and shows which copy of the code ran.
func RecordingServer(label string) string {
	return strings.Replace(nodeRecordingServer, "CODE", label, 1)
}

// PythonRecordingServer is [RecordingServer] as a Python module with a function main.
func PythonRecordingServer(label string) string {
	return strings.Replace(pythonRecordingServer, "CODE", label, 1)
}
