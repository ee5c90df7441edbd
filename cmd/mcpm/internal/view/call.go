package view

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/apply"
	"mcpm/guard/frame"
)

// ToolList prints each tool with its parameters and the first sentence of its description. A question mark follows a
// parameter that is optional.
func (p Printer) ToolList(list apply.ToolList) {
	if len(list.Tools) == 0 {
		p.Println("The server offers no tools.")
	}
	for _, definition := range list.Tools {
		tool := frame.Value(definition)
		schema := tool.Get("inputSchema")
		required := slices.Collect(schema.Get("required").Elements())
		var parameters []string
		for key := range schema.Get("properties").Members() {
			name := key.Text()
			if !slices.ContainsFunc(required, func(listed frame.Value) bool { return listed.Is(name) }) {
				name += "?"
			}
			parameters = append(parameters, name)
		}
		p.line(span{bold, tool.Get("name").Text()}, span{plain, "(" + strings.Join(parameters, ", ") + ")"})
		description, _, _ := strings.Cut(strings.TrimSpace(tool.Get("description").Text()), "\n")
		if description != "" {
			p.line(span{plain, "  " + strings.TrimSpace(strings.SplitAfterN(description, ". ", 2)[0])})
		}
	}
}

// ToolResult prints a result's text, and names the parts that are not text.
func (p Printer) ToolResult(called apply.ToolResult) {
	result := frame.Value(called.Result)
	blocks := slices.Collect(result.Get("content").Elements())
	for _, block := range blocks {
		if !block.Get("type").Is("text") {
			p.line(span{faint, fmt.Sprintf("(%s; --format json has it)", block.Get("type").Text())})
			continue
		}
		for line := range strings.Lines(block.Get("text").Text()) {
			p.line(span{plain, strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")})
		}
	}
	if structured := result.Get("structuredContent"); len(blocks) == 0 && structured != nil {
		p.line(span{plain, string(structured)})
	}
}
