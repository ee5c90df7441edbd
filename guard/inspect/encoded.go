package inspect

import (
	"bytes"
	"encoding/binary"

	"mcpm/guard/inspect/terms"
)

// encodedRun is a sequence of base64 or hex characters. If it is wrapped, each line has width characters, and lines
// start lineStride bytes apart.
type encodedRun struct{ start, end, width, lineStride int }

// scanEncoded finds the runs of base64 and hex in a layer, and scans their decoded text at every alignment.
func (s *scanner) scanEncoded(l *layer) {
	if len(l.folded) < minRunLength {
		return
	}
	allCodecs := codecs()
	for offset := 0; ; {
		run, found := nextRun(l.folded, offset, &allCodecs[0].digits)
		if !found {
			return
		}
		for i := range allCodecs {
			for shift := range allCodecs[i].groupChars {
				s.scanRun(l, run, &allCodecs[i], shift)
			}
		}
		offset = run.end
	}
}

// nextRun returns the first run of at least minRunLength digits at or after from. digits is a [codec]'s table.
func nextRun(text []byte, from int, digits *[256]uint8) (encodedRun, bool) {
	const block = minRunLength / 2
	for offset := from; offset+block <= len(text); offset += block {
		// Every run contains at least one whole block. Most blocks of ordinary text have a space or another byte below
		// '+', and this test rejects them quickly.
		const ones, highBits = 0x0101010101010101, 0x8080808080808080
		b := (*[block]byte)(text[offset:])
		first, last := binary.LittleEndian.Uint64(b[:]), binary.LittleEndian.Uint64(b[block-8:])
		if ((first-'+'*ones)|(last-'+'*ones)|first|last)&highBits != 0 {
			continue
		}
		// An invalid character makes the OR negative, which avoids a branch for each character.
		digit := func(i int) int { return int(digits[b[i]]) - 1 }
		if digit(0)|digit(1)|digit(2)|digit(3)|digit(4)|digit(5)|digit(6)|digit(7)|digit(8)|digit(9) < 0 {
			continue
		}
		run := encodedRun{start: offset, end: offset + countDigits(text[offset:], digits)}
		for run.start > from && digits[text[run.start-1]] != 0 {
			run.start--
		}
		if run.end-run.start >= minRunLength {
			return run.extendOverLines(text, digits), true
		}
	}
	return encodedRun{}, false
}

// countDigits returns how many bytes at the start of text are in a codec's alphabet.
func countDigits(text []byte, digits *[256]uint8) int {
	for i, b := range text {
		if digits[b] == 0 {
			return i
		}
	}
	return len(text)
}

// extendOverLines extends a run over the following lines, if it is wrapped as in a PEM file.
func (r encodedRun) extendOverLines(text []byte, digits *[256]uint8) encodedRun {
	const maxIndent = 16
	r.width = r.end - r.start
	after := text[r.end:min(len(text), r.end+maxIndent)]
	gap := after[:len(after)-len(bytes.TrimLeft(after, "\r\n "))]
	r.lineStride = r.width + len(gap)
	// Take lines for as long as the previous one was full, and the same line break and indentation follow it.
	for line := r.width; line == r.width && line >= minWrapWidth && bytes.IndexByte(gap, '\n') >= 0 &&
		bytes.HasPrefix(text[r.end:], gap); {
		line = countDigits(text[r.end+len(gap):], digits)
		if line < minRunLength && beginsValue(text[r.end+len(gap)+line:]) {
			break
		}
		if line > 0 && line <= r.width {
			r.end += len(gap) + line
		}
	}
	return r
}

// beginsValue reports whether text starts with "=" or ":" and a value, which shows that the word before it is the name
// of a setting and not base64.
func beginsValue(text []byte) bool {
	if value, assigns := bytes.CutPrefix(text, []byte("=")); assigns {
		// An equals sign followed by a digit cannot be base64 padding.
		return len(value) > 0 && codecs()[0].digits[value[0]] != 0
	}
	return bytes.HasPrefix(text, []byte(":")) || bytes.HasPrefix(text, []byte(" = "))
}

// offset returns the position of the run's nth character in the text.
func (r encodedRun) offset(n int) int { return min(r.end, r.start+n/r.width*r.lineStride+n%r.width) }

// scanRun decodes and scans a run, after skipping its first shift characters.
func (s *scanner) scanRun(l *layer, r encodedRun, c *codec, shift int) {
	if !c.containsText(l.folded, r, shift) {
		return
	}
	l.decoded = c.decode(l.decoded[:0], l.folded[r.start+shift:r.end])
	s.scanDecoded(l, r.start, r.end, func(start, end int) (int, int) {
		// Find the characters that overlap the decoded bytes. End just after the last one, not at the start of the next
		// line.
		first, last := start*c.groupChars/c.groupBytes, (max(end, start+1)*c.groupChars-1)/c.groupBytes
		return r.offset(shift + first), min(r.end, r.offset(shift+last)+1)
	})
}

// containsText reports whether any sample of a run decodes to text.
func (c *codec) containsText(text []byte, r encodedRun, shift int) bool {
	for n := shift; ; n += sampleStride {
		rest := text[r.offset(n):r.end]
		// Stop if the rest of the run is too short for a sample.
		if len(rest)*c.groupBytes < (sampleBytes-c.groupBytes)*c.groupChars {
			return false
		}
		if c.beginsWithText(rest) {
			return true
		}
		// A prefix such as "data/" or "0x" spoils the first sample, so sample a short run again a little further on.
		if n == shift && r.end-r.start < 2*sampleStride {
			n -= sampleStride - 16
		}
	}
}

// scanDecoded scans l.decoded, which was decoded from l.folded[start:end]. locate maps offsets in l.decoded back to
// offsets in l.folded.
func (s *scanner) scanDecoded(l *layer, start, end int, locate func(start, end int) (int, int)) {
	if l.depth == maxDepth {
		if s.part.canInstruct() {
			start, end = l.sourceRange(start, end)
			s.add(match{nestedEncoding, start, end, "encodings inside encodings"})
		}
		return
	}
	before := len(s.matches)
	s.scanLayer(l.depth+1, l.decoded)
	for i := range s.matches[before:] {
		m := &s.matches[before+i]
		m.start, m.end = l.sourceRange(locate(m.start, m.end))
	}
}

// scanSpacedLetters scans t e x t  l i k e  t h i s, in which a single separator divides letters and several divide
// words. cueStart is the offset of one such letter, with the separator after it.
func (s *scanner) scanSpacedLetters(l *layer, cueStart int) {
	text := l.folded
	if cueStart < l.spacedEnd || !s.part.canInstruct() {
		return
	}
	inWord := func(i int) bool { return !terms.IsSeparator(text[i]) && !terms.IsSeparator(text[i+1]) }
	start, end := cueStart, cueStart+1
	for start > l.spacedEnd && !inWord(start-1) {
		start--
	}
	for end < len(text) && !inWord(end-1) {
		end++
	}
	l.spacedEnd, l.decoded = end, l.decoded[:0]
	for i := start; i < end; i++ {
		// Copy everything but the single separators between letters.
		between := i > start && i+1 < end && !terms.IsSeparator(text[i-1]) && !terms.IsSeparator(text[i+1])
		if !between || text[i] != text[cueStart+1] {
			l.decoded = append(l.decoded, text[i])
		}
	}
	s.scanDecoded(l, start, end, func(int, int) (int, int) { return start, end })
}
