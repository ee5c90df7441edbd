package stack

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// referenceMark stands on both sides of an open reference while expressions
// are evaluated. It cannot be forged: NUL is refused in files, in literals and
// in values from outside, and nothing takes apart a string that has one.
const referenceMark = "\x00"

func placeholder(ref Ref) cty.Value {
	return cty.StringVal(referenceMark + string(ref) + referenceMark)
}

// openReference returns a reference that is somewhere in value, if there is one.
func openReference(value cty.Value) (Ref, bool) {
	switch {
	case !value.IsKnown(), value.IsNull():
	case value.Type() == cty.String:
		if parts := strings.SplitN(value.AsString(), referenceMark, 3); len(parts) > 1 {
			return Ref(parts[1]), true
		}
	case value.CanIterateElements():
		for _, element := range value.Elements() {
			if ref, found := openReference(element); found {
				return ref, true
			}
		}
	}
	return "", false
}

// stringOf converts a string, a number or a bool.
func stringOf(value cty.Value) (s string, ok bool) {
	value, err := convert.Convert(value, cty.String)
	if err != nil || value.IsNull() {
		return "", false
	}
	return value.AsString(), true
}

// textOf is stringOf with the placeholders turned into references.
func textOf(value cty.Value) (Text, bool) {
	s, ok := stringOf(value)
	parts := strings.Split(s, referenceMark)
	for i, part := range parts {
		if i%2 == 0 {
			parts[i] = string(Literal(part))
		} else {
			parts[i] = string(Ref(part).Text())
		}
	}
	return Text(strings.Join(parts, "")), ok
}
