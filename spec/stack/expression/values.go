package expression

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// IsMap reports whether value is a map or an object.
func IsMap(value cty.Value) bool { return value.Type().IsObjectType() || value.Type().IsMapType() }

// IsList reports whether value is a list or a tuple.
func IsList(value cty.Value) bool { return value.Type().IsTupleType() || value.Type().IsListType() }

// StringOf converts a string, a number or a bool to a string.
func StringOf(value cty.Value) (s string, ok bool) {
	value, err := convert.Convert(value, cty.String)
	if err != nil || value.IsNull() {
		return "", false
	}
	return value.AsString(), true
}
