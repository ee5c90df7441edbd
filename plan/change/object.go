package change

import (
	"encoding/json"
	"fmt"

	"mcpm/spec/addr"
)

// An Object is the state of a resource before or after a change. It is shown to users, so it contains no secret
// values. Each kind of resource has its own type, which also defines the JSON output.
type Object interface {
	// Describe adds the lines that a person reads.
	Describe(d *Description)
}

// A Group is an [Object] whose settings apply to other resources, as a guard's apply to its servers.
type Group interface {
	Members() []addr.Address
}

// InFile is an [Object] that is stored in one of the user's files, as a client's entry is.
type InFile interface {
	FilePath() string
}

// InFolders is an [Object] that is stored in folders of the user's, as a skill is.
type InFolders interface {
	FolderPaths() []string
}

// ThirdPartyCode is an [Object] that runs code from outside the repository. A review lists changes to it near the
// top.
type ThirdPartyCode interface {
	// Origin identifies the code's source and builder, but not its version.
	Origin() string
}

// Summarized is an [Object] whose changes each get a row in the table at the top of a review.
type Summarized interface {
	// Row returns the cells for a change to or from this object.
	Row(c Change) []Cell
}

// A Cell is one entry of a summary's row. Cells with the same heading share a column, whatever kind they come from.
type Cell struct{ Heading, Text string }

// UnmarshalJSON leaves Before and After undecoded, because only a resource's kind knows their type. The caller must
// then call [Change.Decode].
func (c *Change) UnmarshalJSON(data []byte) error {
	type withoutMethods Change
	*c = Change{Before: new(undecoded), After: new(undecoded)}
	return json.Unmarshal(data, (*withoutMethods)(c))
}

// Decode converts Before and After of an unmarshalled change to the type that newObject returns.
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

// undecoded holds the JSON of an [Object] until its type is known.
type undecoded struct{ json.RawMessage }

func (*undecoded) Describe(*Description) {}

// JSON returns the JSON encoding of a value, and panics if there is none.
func JSON[T any](value T) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("%T cannot be stored: %v", value, err))
	}
	return string(data)
}

// EqualJSON reports whether two values have the same JSON encoding. A nil and an empty list are therefore equal if
// both are omitted.
func EqualJSON[T any](a, b T) bool { return JSON(a) == JSON(b) }
