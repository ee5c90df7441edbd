package terms

// Find calls found for every occurrence of every term, from left to right.
func (s *Set[V]) Find(text []byte, found func(value V, start, end int)) {
	// recent holds the last eight bytes, with the newest in its lowest byte. Each is mapped to its class, which is the
	// same for bytes that are treated alike, such as "A" and "a". The text starts at a word boundary.
	recent := uint64(' ')
	// Continue past the end as if spaces followed, so that a term at the very end fills the window.
	for offset := 0; offset < len(text)+windowSize-MinLength+1; offset++ {
		offset, recent = skipToCandidate(&s.followers, text, offset, recent)
		if offset >= len(text) {
			recent = recent<<8 | ' '
		}
		// The head is the first four bytes of the window, which ends two bytes later.
		head := uint32(recent >> 16)
		if !s.heads[slotOf(head, 0)] {
			continue
		}
		tail, tailMask := tailOf(text, offset-windowSize+MinLength+1, head)
		for _, i := range [...]int32{s.short[slotOf(head, 0)], s.long[slotOf(head, tail|endOfTextSpace(tailMask))]} {
			for ; i != 0; i = s.entries[i-1].next {
				if e := &s.entries[i-1]; e.head == head && (e.tail^tail)&e.mask&tailMask == 0 {
					if start, end, ok := e.term.match(text, offset-windowSize+1); ok {
						found(e.value, start, end)
					}
				}
			}
		}
	}
}

// endOfTextSpace returns a space in the position just after the bytes that mask selects, because the end of the text
// ends a word.
func endOfTextSpace(mask uint64) uint64 { return (mask + 1) * ' ' }

// skipToCandidate advances until the most recent bytes could be the start of a term. It returns the offset of the
// last of those bytes, and their classes.
//
//go:noinline
func skipToCandidate(followers *[1 << filterBits]uint8, text []byte, offset int, recent uint64) (int, uint64) {
	// Local pointers to the tables keep their addresses in registers during the loop.
	class, followerBit := &class, &followerBit
	for ; uint(offset) < uint(len(text)); offset++ {
		b := text[offset]
		mayFollow := followers[filterOf(recent)] & followerBit[b]
		recent = recent<<8 | uint64(class[b])
		if mayFollow != 0 {
			break
		}
	}
	return offset, recent
}

// match compares a term with the text at start, and returns the range that it covers.
func (t *term) match(text []byte, start int) (_, end int, ok bool) {
	if t.startsWord {
		start++
	}
	if start < 0 || len(text)-start < len(t.text) {
		return 0, 0, false
	}
	if t.exact {
		end = start + len(t.text)
		return start, end, string(text[start:end]) == t.text
	}
	end = start
	for i := range len(t.text) {
		termByte := t.text[i]
		if termByte != ' ' && end < len(text) && text[end] == termByte {
			end++
			continue
		}
		if end == len(text) || class[text[end]] != class[termByte] {
			return 0, 0, false
		}
		if termByte == ' ' {
			for end+1 < len(text) && IsSeparator(text[end+1]) {
				end++
			}
		} else if IsSeparator(termByte) && text[end] != termByte {
			return 0, 0, false
		}
		end++
	}
	return start, end, !t.endsWord || end == len(text) || IsSeparator(text[end])
}
