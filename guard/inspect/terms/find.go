package terms

// Find calls found for every occurrence of every term, from left to right.
func (s *Set[V]) Find(text []byte, found func(value V, start, end int)) {
	recent := uint64(' ')
	// Continue past the end as if spaces followed, so that a term at the very end fills the window.
	for at := 0; at < len(text)+windowSize-MinLength+1; at++ {
		at, recent = skipToCandidate(&s.followers, text, at, recent)
		if at >= len(text) {
			recent = recent<<8 | ' '
		}
		head := uint32(recent >> 16)
		if !s.heads[slotOf(head, 0)] {
			continue
		}
		tail, known := tailOf(text, at-windowSize+MinLength+1, head)
		for _, i := range [...]int32{s.short[slotOf(head, 0)], s.long[slotOf(head, tail|padding(known))]} {
			for ; i != 0; i = s.entries[i-1].next {
				if e := &s.entries[i-1]; e.head == head && (e.tail^tail)&e.mask&known == 0 {
					if start, end, ok := e.term.match(text, at-windowSize+1); ok {
						found(e.value, start, end)
					}
				}
			}
		}
	}
}

// padding returns a space in the position after the known bytes of a tail, because the end of the text ends a word.
func padding(known uint64) uint64 { return (known + 1) * ' ' }

// skipToCandidate advances until the most recent bytes could be the start of a term. It returns the position of the
// last of those bytes, and their classes.
//
//go:noinline
func skipToCandidate(followers *[1 << filterBits]uint8, text []byte, at int, recent uint64) (int, uint64) {
	class, followerBit := &class, &followerBit
	for ; uint(at) < uint(len(text)); at++ {
		b := text[at]
		mayFollow := followers[filterOf(recent)] & followerBit[b]
		recent = recent<<8 | uint64(class[b])
		if mayFollow != 0 {
			break
		}
	}
	return at, recent
}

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
		want := t.text[i]
		if want != ' ' && end < len(text) && text[end] == want {
			end++
			continue
		}
		if end == len(text) || class[text[end]] != class[want] {
			return 0, 0, false
		}
		if want == ' ' {
			for end+1 < len(text) && IsSeparator(text[end+1]) {
				end++
			}
		} else if IsSeparator(want) && text[end] != want {
			return 0, 0, false
		}
		end++
	}
	return start, end, !t.endsWord || end == len(text) || IsSeparator(text[end])
}
