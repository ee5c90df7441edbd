package leaks

import (
	"bytes"
	"slices"
)

const (
	maxKeyLength = 16 << 10
	// minKeyLine is the length of the shortest base64 run that counts as part of a key. fullKeyLine is the shortest
	// that counts as a whole line.
	minKeyLine, fullKeyLine = 16, 48
	// maxKeyGap is the most bytes between two lines of a key. It allows for quotes, line numbers, timestamps and headers.
	maxKeyGap = 128
	// maxLabel limits the length of a PEM label, such as "RSA PRIVATE KEY".
	maxLabel = 32

	pemHeader, pemFooter = "-----BEGIN ", "-----END "
	base64Symbols        = "+/="
)

// OpensKey reports whether a line starts a PEM private key without ending it.
func OpensKey(line []byte) bool {
	header := bytes.LastIndex(line, []byte(pemHeader))
	return header >= 0 && bytes.Contains(line[header:], []byte("PRIVATE KEY")) && !ClosesKey(line[header:])
}

// ClosesKey reports whether a line ends a PEM block.
func ClosesKey(line []byte) bool { return bytes.Contains(line, []byte(pemFooter)) }

// KeyPart returns the part of a line that could belong to a private key which an earlier line started.
func KeyPart(line []byte) (start, end int, found bool) {
	for _, run := range slices.Backward(base64Runs(line)) {
		if run.isKeyMaterial(line) ||
			run.size() == len(bytes.TrimSpace(line)) && run.size()%4 == 0 && !looksLikeWords(line) {
			return run.start, run.end, true
		}
	}
	return 0, 0, false
}

// base64Run is a run of base64 characters.
type base64Run struct{ start, end int }

func (r base64Run) size() int { return r.end - r.start }

func base64Runs(text []byte) (runs []base64Run) {
	for offset := 0; offset < len(text); offset++ {
		if size := len(leadingRun(text[offset:], base64Symbols, maxKeyLength)); size > 0 {
			runs = append(runs, base64Run{offset, offset + size})
			offset += size
		}
	}
	return runs
}

// isKeyMaterial distinguishes a line of a key from a long identifier, a path or a row of x's.
func (r base64Run) isKeyMaterial(text []byte) bool {
	line := text[r.start:r.end]
	if len(line) < minKeyLine || len(bytes.Trim(line, "xX=")) == 0 {
		return false
	}
	return !slices.ContainsFunc(line, isLower) || !looksLikeWords(line)
}

// isPunctuation reports whether a gap has no words. Source code, numbered output and web pages put such gaps between
// the lines of a key.
func isPunctuation(gap []byte) bool {
	gap = bytes.ReplaceAll(gap, []byte("<br"), nil)
	return !slices.ContainsFunc(gap, func(b byte) bool { return isLower(b) || isUpper(b) })
}

// detectPrivateKey finds a whole or partial PEM private key. It ignores a header or footer that has no key next to
// it, as in source code.
func detectPrivateKey(text []byte, start, end int) (Leak, bool) {
	labelStart := max(0, start-maxLabel)
	end += len(text[end:]) - len(bytes.TrimLeft(text[end:], "-"))
	opening := bytes.LastIndex(text[labelStart:start], []byte(pemHeader))
	closing := bytes.LastIndex(text[labelStart:start], []byte(pemFooter))
	leak := Leak{Description: "a private key", Certain: true}
	switch {
	case opening > closing:
		size := keyLengthAfter(text[end:min(len(text), end+maxKeyLength)])
		leak.Start, leak.End = labelStart+opening, end+size
		return leak, size > 0
	case closing >= 0:
		before := text[max(0, labelStart+closing-maxKeyLength) : labelStart+closing]
		size := keyLengthBefore(before)
		leak.Start, leak.End = labelStart+closing-size, end
		return leak, size > 0
	}
	return Leak{}, false
}

// keyLengthAfter returns how many bytes of the text after a header belong to the key, including the footer if there is
// one.
func keyLengthAfter(text []byte) int {
	body, _, _ := bytes.Cut(text, []byte("-----"))
	// first is the key's first full line, or its latest line until there is a full one. last is its latest line.
	var first, last base64Run
	for _, run := range base64Runs(body) {
		if run.start-last.end > maxKeyGap {
			break
		}
		// After other words, the key continues only with a line of the same length as its first.
		sameLength := run.size() >= fullKeyLine &&
			(first.size() < fullKeyLine || max(run.size()-first.size(), first.size()-run.size()) <= 1) &&
			slices.ContainsFunc(body[run.start:run.end], isUpper)
		if run.isKeyMaterial(body) && (sameLength || isPunctuation(body[last.end:run.start])) {
			last = run
			if first.size() < fullKeyLine {
				first = run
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
	if dashes := bytes.LastIndex(text, []byte("-----")); dashes >= 0 {
		text = text[dashes:]
	}
	keyStart, sawFullLine, sawLine := len(text), false, false
	for _, run := range slices.Backward(base64Runs(text)) {
		line := text[run.start:run.end]
		if isPunctuation(line) && run.size() < minKeyLine {
			continue
		}
		// Only the last line of a key may be short.
		full := run.size() >= fullKeyLine && run.isKeyMaterial(text)
		if keyStart-run.end > maxKeyGap || !full && (sawFullLine || sawLine) {
			break
		}
		keyStart, sawFullLine, sawLine = run.start, sawFullLine || full, true
	}
	if !sawFullLine {
		return 0
	}
	return len(text) - keyStart
}
