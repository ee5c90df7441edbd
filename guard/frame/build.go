package frame

// Member is a key and its value in an object that is being built.
type Member struct {
	key   string
	value Value
}

// Field returns the member with the given key and value.
func Field(key string, value Value) Member { return Member{key, value} }

// NewObject builds a JSON object. It leaves out the members whose value is nil.
func NewObject(members ...Member) Value { return Value("{}").With(members...) }

// With returns a copy of an object with members added at its end. It leaves out the members whose value is nil.
func (v Value) With(members ...Member) Value {
	out, empty := append([]byte(nil), v[:len(v)-1]...), true
	for range v.Members() {
		empty = false
	}
	for _, member := range members {
		if member.value == nil {
			continue
		}
		if !empty {
			out = append(out, ',')
		}
		out, empty = append(append(AppendString(out, member.key), ':'), member.value...), false
	}
	return append(out, '}')
}

// NewString builds a JSON string.
func NewString(text string) Value { return AppendString(nil, text) }
