package lock

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"mcpm/spec/diag"
	"mcpm/spec/stack"
	"mcpm/spec/syntax"
)

// ErrMergeConflict says that git left merge markers in the lock. [Sides] gives
// the two locks that were being merged.
var ErrMergeConflict = errors.New("unresolved merge conflict")

const restore = `mcpm writes this file. Restore it from version control, or delete it and run "mcpm lock" to pin every server anew.`

// Parse reads a lock. An error is [ErrMergeConflict] or a [*diag.Error].
func Parse(data []byte) (Lock, error) {
	if marker, found := syntax.FindConflict(FileName, data); found {
		return nil, fmt.Errorf(`%s:%d: %w; run "mcpm lock" to repair it`, FileName, marker.Start.Line, ErrMergeConflict)
	}
	file := diag.File{Name: FileName, Data: data}
	body, problems := syntax.Parse(file)
	for _, problem := range problems {
		problem.Detail = restore
	}
	r := reader{problems: problems}
	var lock Lock
	if body != nil && r.checkVersion(body.Attributes["format_version"]) {
		lock = r.lock(body)
	}
	if len(r.problems) > 0 {
		return nil, &diag.Error{Diagnostics: r.problems, Files: []diag.File{file}}
	}
	return lock, nil
}

// reader collects the problems of a lock. It accepts only literals and so
// evaluates nothing.
type reader struct{ problems hcl.Diagnostics }

func (r *reader) fail(place hcl.Range, summary string) {
	if len(r.problems) < syntax.MaxProblems {
		r.problems = append(r.problems, diag.At(place, summary, restore))
	}
}

func (r *reader) checkVersion(attr *hclsyntax.Attribute) bool {
	if attr == nil {
		r.fail(syntax.Start(FileName), "The lock has no format_version")
		return false
	}
	var version int64
	if literal, ok := attr.Expr.(*hclsyntax.LiteralValueExpr); ok && literal.Val.Type() == cty.Number && literal.Val.AsBigFloat().IsInt() {
		version, _ = literal.Val.AsBigFloat().Int64()
	}
	switch {
	case version > FormatVersion:
		r.problems = append(r.problems, diag.At(attr.Range(), "The lock was written by a newer mcpm",
			fmt.Sprintf("It has format version %d and this mcpm reads version %d. Upgrade mcpm.", version, FormatVersion)))
	case version != FormatVersion:
		r.fail(attr.Expr.Range(), "Invalid format_version")
	}
	return version == FormatVersion
}

func (r *reader) lock(body *hclsyntax.Body) Lock {
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		if name != "format_version" {
			r.fail(body.Attributes[name].NameRange, fmt.Sprintf("Unknown attribute %q", name))
		}
	}
	lock := make(Lock, len(body.Blocks))
	for _, block := range body.Blocks {
		if block.Type != "server" || len(block.Labels) != 1 {
			r.fail(block.DefRange(), `Expected server "NAME"`)
			continue
		}
		name := block.Labels[0]
		if _, repeated := lock[name]; repeated {
			r.fail(block.DefRange(), fmt.Sprintf("Server %q is pinned twice", name))
		} else if stack.CheckName(name) != nil {
			r.fail(block.LabelRanges[0], "Invalid server name")
		}
		lock[name] = r.pin(block)
	}
	return lock
}

func (r *reader) pin(block *hclsyntax.Block) Pin {
	var pin Pin
	for name, attr := range block.Body.Attributes {
		switch name {
		case "source":
			pin.Source = r.string(attr.Expr)
		case "version":
			pin.Version = r.string(attr.Expr)
		case "tag":
			pin.Tag = r.string(attr.Expr)
		case "digest":
			pin.Digest = r.string(attr.Expr)
		case "released":
			pin.Released = r.time(attr.Expr)
		case "bins":
			pin.Bins = r.strings(attr.Expr)
			r.checkPaths(attr, maps.Values(pin.Bins), staysInside, "Program %q is outside its package")
		case "overrides":
			pin.Overrides = r.strings(attr.Expr)
		case "files":
			pin.Files = r.strings(attr.Expr)
			r.checkPaths(attr, maps.Keys(pin.Files), isFileName, "Invalid file name %q")
		default:
			r.fail(attr.NameRange, fmt.Sprintf("Unknown attribute %q", name))
		}
	}
	for _, nested := range block.Body.Blocks {
		r.fail(nested.TypeRange, fmt.Sprintf("Unknown block %q", nested.Type))
	}
	if pin.Source == "" || pin.Version == "" || pin.Digest == "" {
		r.fail(block.DefRange(), "A pin needs a source, a version and a digest")
	}
	return pin
}

func (r *reader) string(expr hclsyntax.Expression) string {
	text, ok := syntax.LiteralString(expr)
	if !ok {
		r.fail(expr.Range(), "Expected a plain string")
	}
	return text
}

func (r *reader) time(expr hclsyntax.Expression) time.Time {
	parsed, err := time.Parse(time.RFC3339, r.string(expr))
	if err != nil {
		r.fail(expr.Range(), "Expected a time such as 2026-01-31T12:00:00Z")
	}
	return parsed.UTC()
}

func (r *reader) strings(expr hclsyntax.Expression) map[string]string {
	object, ok := expr.(*hclsyntax.ObjectConsExpr)
	if !ok {
		r.fail(expr.Range(), "Expected a map of strings")
		return nil
	}
	values := make(map[string]string, len(object.Items))
	for _, item := range object.Items {
		key, ok := syntax.LiteralKey(item.KeyExpr)
		if _, repeated := values[key]; repeated || !ok {
			r.fail(item.KeyExpr.Range(), "Expected a plain key that is used once")
		}
		values[key] = r.string(item.ValueExpr)
	}
	return values
}
