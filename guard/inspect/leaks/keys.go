package leaks

import (
	"bytes"
	"slices"
)

const (
	maxKeyLength = 16 << 10
	// minKeyLine is the length of the shortest base64 piece that counts as part of a key. fullKeyLine is the shortest
	// that counts as a whole line.
	minKeyLine, fullKeyLine = 16, 48
	// maxKeyGap is the most bytes between two lines of a key. It allows for quotes, line numbers, timestamps and headers.
	maxKeyGap = 128
	maxLabel  = 32

	pemHeader, pemFooter = "-----BEGIN ", "-----END "
	base64Symbols        = "+/="
)

// OpensKey reports whether a line starts a PEM private key without ending it.
func OpensKey(line []byte) bool {
	at := bytes.LastIndex(line, []byte(pemHeader))
	return at >= 0 && bytes.Contains(line[at:], []byte("PRIVATE KEY")) && !ClosesKey(line[at:])
}

// ClosesKey reports whether a line ends a PEM block.
func ClosesKey(line []byte) bool { return bytes.Contains(line, []byte(pemFooter)) }

// KeyPart returns the part of a line that could belong to a private key which an earlier line started.
func KeyPart(line []byte) (start, end int, found bool) {
	for _, p := range slices.Backward(base64Pieces(line)) {
		if p.isKeyMaterial(line) || p.size() == len(bytes.TrimSpace(line)) && p.size()%4 == 0 && !looksLikeWords(line) {
			return p.start, p.end, true
		}
	}
	return 0, 0, false
}

// piece is a run of base64 characters.
type piece struct{ start, end int }

func (p piece) size() int { return p.end - p.start }

func base64Pieces(text []byte) (all []piece) {
	for at := 0; at < len(text); at++ {
		if size := len(leadingRun(text[at:], base64Symbols, maxKeyLength)); size > 0 {
			all = append(all, piece{at, at + size})
			at += size
		}
	}
	return all
}

// isKeyMaterial distinguishes a line of a key from a long identifier, a path or a row of x's.
func (p piece) isKeyMaterial(text []byte) bool {
	line := text[p.start:p.end]
	if len(line) < minKeyLine || len(bytes.Trim(line, "xX=")) == 0 {
		return false
	}
	return !slices.ContainsFunc(line, isLower) || !looksLikeWords(line)
}

// isPunctuation reports whether a gap has no words. Source code, listings and web pages put such gaps between the
// lines of a key.
func isPunctuation(gap []byte) bool {
	gap = bytes.ReplaceAll(gap, []byte("<br"), nil)
	return !slices.ContainsFunc(gap, func(b byte) bool { return isLower(b) || isUpper(b) })
}

// detectPrivateKey finds a whole or partial PEM private key. It ignores a header or footer that has no key next to
// it, as in source code.
func detectPrivateKey(text []byte, start, end int) (Leak, bool) {
	low := max(0, start-maxLabel)
	end += len(text[end:]) - len(bytes.TrimLeft(text[end:], "-"))
	opening := bytes.LastIndex(text[low:start], []byte(pemHeader))
	closing := bytes.LastIndex(text[low:start], []byte(pemFooter))
	leak := Leak{Description: "a private key", Certain: true}
	switch {
	case opening > closing:
		size := keyLengthAfter(text[end:min(len(text), end+maxKeyLength)])
		leak.Start, leak.End = low+opening, end+size
		return leak, size > 0
	case closing >= 0:
		before := text[max(0, low+closing-maxKeyLength) : low+closing]
		size := keyLengthBefore(before)
		leak.Start, leak.End = low+closing-size, end
		return leak, size > 0
	}
	return Leak{}, false
}

// keyLengthAfter returns how many bytes of the text after a header belong to the key, including the footer if there is
// one.
func keyLengthAfter(text []byte) int {
	body, _, _ := bytes.Cut(text, []byte("-----"))
	var first, last piece
	for _, p := range base64Pieces(body) {
		if p.start-last.end > maxKeyGap {
			break
		}
		// After other words, the key continues only with a line of the same length as its first.
		sameLength := p.size() >= fullKeyLine &&
			(first.size() < fullKeyLine || max(p.size()-first.size(), first.size()-p.size()) <= 1) &&
			slices.ContainsFunc(body[p.start:p.end], isUpper)
		if p.isKeyMaterial(body) && (sameLength || isPunctuation(body[last.end:p.start])) {
			last = p
			if first.size() < fullKeyLine {
				first = p
			}
		}
	}
	if last.end == 0 || first.size() < fullKeyLine && bytes.HasPrefix(body[last.end:], []byte("..")) {
		return 0 // This is documentation that shows only the start of a key.
	}
	// The last lines may be too short to recognise: the end of the key, a checksum and the footer's own line.
	const lastLines = 3
	footer, between := text[len(body):], body[last.end:]
	if bytes.HasPrefix(footer, []byte(pemFooter)) && len(between) <= 2*maxKeyGap &&
		bytes.Count(between, []byte("\n")) <= lastLines {
		label := len("-----") + len(leadingRun(footer[len("-----"):], " ", maxLabel))
		return len(body) + label + min(len("-----"), len(footer[label:])-len(bytes.TrimLeft(footer[label:], "-")))
	}
	if first.size() < 2*minKeyLine {
		return 0
	}
	return last.end
}

// keyLengthBefore returns how many bytes of the text before a footer belong to the key, as in the tail of a file or a
// diff.
func keyLengthBefore(text []byte) int {
	if at := bytes.LastIndex(text, []byte("-----")); at >= 0 {
		text = text[at:]
	}
	from, sawFullLine, sawLine := len(text), false, false
	for _, p := range slices.Backward(base64Pieces(text)) {
		line := text[p.start:p.end]
		if isPunctuation(line) && p.size() < minKeyLine {
			continue
		}
		// Only the last line of a key may be short.
		full := p.size() >= fullKeyLine && p.isKeyMaterial(text)
		if from-p.end > maxKeyGap || !full && (sawFullLine || sawLine) {
			break
		}
		from, sawFullLine, sawLine = p.start, sawFullLine || full, true
	}
	if !sawFullLine {
		return 0
	}
	return len(text) - from
}
