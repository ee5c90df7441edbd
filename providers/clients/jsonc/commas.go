package jsonc

// HasTrailingComma reports whether a list or an object has a comma after its last item.
func (f *File) HasTrailingComma() bool {
	// The text has already been parsed, so the scanner cannot fail.
	s := scanner{text: string(f.text)}
	var previous byte
	for _ = s.skipSpace(); !s.atEnd(); _ = s.skipSpace() {
		next := s.peek()
		if previous == ',' && (next == ']' || next == '}') {
			return true
		}
		if next == '"' {
			_ = s.skipString()
		} else {
			s.offset++
		}
		previous = next
	}
	return false
}
