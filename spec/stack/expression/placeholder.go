package expression

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// ReferenceMark encloses a reference in a placeholder. A stack cannot forge it: NUL is rejected in files, literals
// and outside values, and no function may split a string that contains one.
const ReferenceMark = "\x00"

// Placeholder returns the string that stands for a reference whose value is filled in after evaluation.
func Placeholder(ref string) cty.Value {
	return cty.StringVal(ReferenceMark + ref + ReferenceMark)
}

// findPlaceholder returns the reference of a placeholder anywhere in value, if there is one.
func findPlaceholder(value cty.Value) (string, bool) {
	switch {
	case !value.IsKnown(), value.IsNull():
	case value.Type() == cty.String:
		if parts := strings.SplitN(value.AsString(), ReferenceMark, 3); len(parts) > 1 {
			return parts[1], true
		}
	case value.CanIterateElements():
		for _, element := range value.Elements() {
			if ref, found := findPlaceholder(element); found {
				return ref, true
			}
		}
	}
	return "", false
}
