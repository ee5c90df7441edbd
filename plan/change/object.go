package change

import (
	"encoding/json"
	"fmt"

	"mcpm/spec/addr"
)

// An Object is one side of a change: a resource as users may see it, with no secret value in it. Each kind of
// resource has its own type, whose JSON form is the one that mcpm prints.
type Object interface {
	// Describe adds the lines that a person reads.
	Describe(d *Description)
}

// A Group is an [Object] whose settings apply to other resources, as a guard's apply to its servers.
type Group interface {
	Members() []addr.Address
}

// InFile is an [Object] that lives in a file of the user's.
type InFile interface {
	FilePath() string
}

// ThirdPartyCode is an [Object] that runs code from outside the repository. A review shows such changes early.
type ThirdPartyCode interface {
	// Origin identifies the code's source and builder, but not its version.
	Origin() string
}

// UnmarshalJSON leaves Before and After undecoded, because only a resource's kind knows their type. The caller must
// then call [Change.Decode].
func (c *Change) UnmarshalJSON(data []byte) error {
	type withoutMethods Change
	*c = Change{Before: new(undecoded), After: new(undecoded)}
	return json.Unmarshal(data, (*withoutMethods)(c))
}

// Decode gives the two sides of an unmarshalled change their real type.
func (c *Change) Decode(newObject func() Object) error {
	for _, side := range []*Object{&c.Before, &c.After} {
		if stored, ok := (*side).(*undecoded); ok {
			*side = newObject()
			if err := json.Unmarshal(stored.RawMessage, *side); err != nil {
				return err
			}
		}
	}
	return nil
}

type undecoded struct{ json.RawMessage }

func (*undecoded) Describe(*Description) {}

// JSON returns a value as it is stored.
func JSON[T any](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("%T cannot be stored: %v", value, err))
	}
	return string(data)
}

// EqualJSON reports whether two values are stored alike. A nil and an empty list that are both omitted count as equal.
func EqualJSON[T any](a, b T) bool { return JSON(a) == JSON(b) }
