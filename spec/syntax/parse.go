// Package syntax reads and writes HCL for the stack and the lock.
//
// It wraps the HCL parser for untrusted input. It rejects input that would exhaust the parser, recognises common
// accidents such as a wrong encoding or merge markers, and adds advice to each of the parser's errors. It does not
// interpret any block.
package syntax

import (
	"bytes"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
)

// MaxFileSize is the size in bytes of the largest file that is read.
const MaxFileSize = 1 << 20

// Parse returns the body of a file, or nil and the syntax errors. Ranges refer to [diag.File.Text].
func Parse(file diag.File) (*hclsyntax.Body, hcl.Diagnostics) {
	text := file.Text()
	if problem := checkText(file.Name, text); problem != nil {
		return nil, hcl.Diagnostics{problem}
	}
	parsed, problems := hclsyntax.ParseConfig(text, file.Name, hcl.InitialPos)
	if problems.HasErrors() {
		return nil, Explain(rootCauses(problems))
	}
	return parsed.Body.(*hclsyntax.Body), nil
}

// ParseExpression is like [Parse], for a file that holds one expression.
func ParseExpression(file diag.File) (hclsyntax.Expression, hcl.Diagnostics) {
	text := file.Text()
	if problem := checkText(file.Name, text); problem != nil {
		return nil, hcl.Diagnostics{problem}
	}
	expr, problems := hclsyntax.ParseExpression(text, file.Name, hcl.InitialPos)
	if problems.HasErrors() {
		return nil, Explain(rootCauses(problems))
	}
	return expr, nil
}

// Start returns the position to use for a problem with a whole file.
func Start(filename string) hcl.Range {
	return hcl.Range{Filename: filename, Start: hcl.InitialPos, End: hcl.InitialPos}
}

// checkText returns a problem if text must not be given to the parser.
func checkText(filename string, text []byte) *hcl.Diagnostic {
	if len(text) > MaxFileSize {
		return diag.At(Start(filename), "File is too large",
			fmt.Sprintf("The limit is %d MiB. Check that this is the right file, and shorten it.", MaxFileSize>>20))
	}
	if problem := CheckEncoding(filename, text); problem != nil {
		return problem
	}
	if marker, found := FindConflict(filename, text); found {
		return diag.At(marker, "Unresolved merge conflict",
			"Git left both sides of a merge here. Keep the lines that you want and delete the markers.")
	}
	return checkLimits(filename, text)
}

// CheckEncoding returns a problem if a file has NUL bytes, as UTF-16 does, or has CR alone as its line ending.
func CheckEncoding(filename string, text []byte) *hcl.Diagnostic {
	if bytes.IndexByte(text, 0) >= 0 {
		return diag.At(Start(filename), "File is not UTF-8 text",
			"It has NUL bytes, as a UTF-16 file does; Windows PowerShell writes those with > and Out-File. Save it as UTF-8.")
	}
	if bytes.IndexByte(text, '\r') >= 0 && bytes.IndexByte(text, '\n') < 0 {
		return diag.At(Start(filename), "Lines end in a carriage return alone", "Save the file with LF or CRLF line ends.")
	}
	return nil
}
