package condition

import (
	"encoding/json"
	"testing"

	"mcpm/spec/diag"
	"mcpm/spec/syntax"
)

// The line that is recorded for a condition must mean the same as the stack's expression.
func FuzzCondition(f *testing.F) {
	f.Add("(tool == \"a\" && # why\n !destructive || args.a[0].b >= 1.5)", "2")
	f.Add(`contains(["a", 1], args["x"]) ? args.y != null : startswith(lower(args.x), "a")`, `"a"`)
	f.Fuzz(func(t *testing.T, text, argument string) {
		file := diag.File{Data: []byte(text)}
		expr, problems := syntax.ParseExpression(file)
		if problems.HasErrors() {
			return
		}
		line, problems := Check(expr, file.Text())
		if problems.HasErrors() {
			return
		}
		var value Value
		_ = json.Unmarshal([]byte(argument), &value) // Otherwise the argument is absent.
		call := Call{Tool: "a", Argument: func([]Step) (Value, error) { return value, nil }}
		original, _ := Parse(text)
		recorded, _ := Parse(line)
		want, wantErr := original.Holds(call)
		if got, err := recorded.Holds(call); got != want || (err == nil) != (wantErr == nil) {
			t.Fatalf("%q gives %v, %v, and %q gives %v, %v", text, want, wantErr, line, got, err)
		}
	})
}
