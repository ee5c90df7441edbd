package ledger

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"strconv"
	"strings"
	"time"
)

// These constants define the format of a line. A line consists of a checksum, seven numbers that are each followed
// by a space, and the fields of the [Source]. Each path or host then follows as a tab, a letter from listLetters
// and its text.
const (
	formatVersion  = 1
	headerPrefix   = "mcpm ledger "
	checksumLength = 8
	numberBase     = 32
	fieldSeparator = "\x1f"
	// maxField is the length of the longest text in a row.
	maxField = 1024
)

func (s *Source) fields() [7]*string {
	return [...]*string{&s.Origin, &s.Stack, &s.Server, &s.Client, &s.Session, &s.Tool, &s.Pin}
}

// listLetters are the letters that mark the read paths, written paths and hosts of [Named].
const listLetters = "rwh"

func (n *Named) lists() [3]*[]string { return [...]*[]string{&n.Read, &n.Written, &n.Hosts} }

func checksum(body []byte) (text [checksumLength]byte) {
	var sum [4]byte
	binary.BigEndian.PutUint32(sum[:], crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)))
	hex.Encode(text[:], sum[:])
	return text
}

// appendRow appends a row's line. It leaves room for the checksum at the start, and fills that in last.
func appendRow(out []byte, row Row) []byte {
	start := len(out)
	out = append(out, make([]byte, checksumLength)...)
	for _, number := range [...]int64{
		int64(row.Kind), row.Time.UnixMilli(), row.Duration.Microseconds(), int64(row.Outcome), row.BytesIn, row.BytesOut,
		row.Tokens,
	} {
		out = append(strconv.AppendInt(out, max(number, 0), numberBase), ' ')
	}
	for _, field := range row.fields() {
		out = append(appendText(out, *field), fieldSeparator...)
	}
	for i, list := range row.lists() {
		for _, text := range (*list)[:min(len(*list), maxListLength)] {
			out = appendText(append(out, '\t', listLetters[i]), text)
		}
	}
	sum := checksum(out[start+checksumLength:])
	copy(out[start:], sum[:])
	return append(out, '\n')
}

// appendText appends a field, and quotes it if it contains a control character that could pass for a separator.
func appendText(out []byte, text string) []byte {
	text = text[:min(len(text), maxField)]
	if strings.HasPrefix(text, `"`) || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' }) {
		return strconv.AppendQuote(out, text)
	}
	return append(out, text...)
}

// readText undoes the quoting of appendText.
func readText(text string) string {
	if strings.HasPrefix(text, `"`) {
		text, _ = strconv.Unquote(text) // The checksum has shown that the quoting is intact.
	}
	return text
}

// RecentSources is how many decoded [Source] values a reader caches. The cache can be small, because the source of a
// session that has ended never occurs again.
const RecentSources = 2048

// decoder decodes lines into a single row that it reuses.
type decoder struct {
	row     Row
	sources map[string]*Source
}

// decode parses a line into d.row. It returns false if the line is damaged.
func (d *decoder) decode(line []byte) (ok bool) {
	if len(line) <= checksumLength || checksum(line[checksumLength:]) != [checksumLength]byte(line) {
		return false
	}
	var numbers [7]int64
	offset := checksumLength
	for i := range numbers {
		for ; offset < len(line) && line[offset] != ' '; offset++ {
			digit := line[offset] - '0'
			if digit > 9 {
				digit -= 'a' - '0' - 10
			}
			numbers[i] = numbers[i]*numberBase + int64(digit)
		}
		offset = min(offset+1, len(line))
	}
	source, named, _ := bytes.Cut(line[offset:], []byte{'\t'})
	r := &d.row
	r.Source, r.Kind, r.Outcome = d.decodeSource(source), Kind(numbers[0]), Outcome(numbers[3])
	r.Time, r.Duration = time.UnixMilli(numbers[1]), time.Duration(numbers[2])*time.Microsecond
	r.BytesIn, r.BytesOut, r.Tokens = numbers[4], numbers[5], numbers[6]
	r.Read, r.Written, r.Hosts = r.Read[:0], r.Written[:0], r.Hosts[:0]
	lists := r.lists()
	for rest := string(named); rest != ""; {
		list := strings.IndexByte(listLetters, rest[0])
		var text string
		text, rest, _ = strings.Cut(rest[1:], "\t")
		if list >= 0 {
			*lists[list] = append(*lists[list], readText(text))
		}
	}
	return true
}

// decodeSource decodes the source fields of a line. It returns the same pointer for a source that it saw recently.
func (d *decoder) decodeSource(encoded []byte) *Source {
	if cached := d.sources[string(encoded)]; cached != nil {
		return cached
	}
	if len(d.sources) >= RecentSources {
		clear(d.sources)
	}
	source, rest := &Source{}, string(encoded)
	d.sources[rest] = source
	for _, field := range source.fields() {
		*field, rest, _ = strings.Cut(rest, fieldSeparator)
		*field = readText(*field)
	}
	return source
}
