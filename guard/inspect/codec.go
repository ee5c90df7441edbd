package inspect

import (
	"math/bits"
	"sync"
	"unicode/utf8"
)

// codec decodes base64 or hex. A character holds the given number of bits, and a group of groupChars characters
// decodes to groupBytes bytes.
type codec struct {
	// digits holds each character's value plus one, or 0 for a character that is not in the alphabet.
	digits                 [256]uint8
	bits                   uint
	groupChars, groupBytes int
}

const (
	// minRunLength is the length of the shortest run of base64 or hex that is decoded.
	minRunLength = 20
	// A run is decoded only if a sample of sampleBytes decoded bytes is text, which avoids decoding long images. A sample
	// is taken every sampleStride characters.
	sampleBytes  = 15
	sampleStride = 96
	// minWrapWidth is the narrowest line width of a run that is wrapped over several lines.
	minWrapWidth = 40
)

// codecs returns the base64 codec and the hex codec, in that order.
var codecs = sync.OnceValue(func() *[2]codec {
	table := &[2]codec{{bits: 6, groupChars: 4, groupBytes: 3}, {bits: 4, groupChars: 2, groupBytes: 1}}
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	for i, alphabets := range [...][2]string{{letters + "+/", letters + "-_"}, {"0123456789abcdef", "0123456789ABCDEF"}} {
		for _, alphabet := range alphabets {
			for value, b := range []byte(alphabet) {
				table[i].digits[b] = uint8(value + 1)
			}
		}
	}
	return table
})

// decode appends the decoded text to out. It skips white space, and reads an invalid character as zero.
func (c *codec) decode(out, text []byte) []byte {
	var pendingBits, bitCount uint
	for _, b := range text {
		if b <= ' ' {
			continue
		}
		// The masks with 7 change no value. They let the compiler leave out its check for large shifts.
		pendingBits, bitCount = pendingBits<<(c.bits&7)|uint(max(c.digits[b], 1)-1), bitCount+c.bits
		if bitCount >= 8 {
			bitCount -= 8
			out = append(out, byte(pendingBits>>(bitCount&7)))
		}
	}
	return out
}

// beginsWithText reports whether the first decoded bytes look like UTF-8 without control characters. The bytes may
// start in the middle of a character.
func (c *codec) beginsWithText(text []byte) bool {
	var pendingBits, bitCount uint
	decodedCount, expected := 0, -1
	for _, char := range text {
		if char <= ' ' {
			continue
		}
		if c.digits[char] == 0 {
			return false
		}
		pendingBits, bitCount = pendingBits<<(c.bits&7)|uint(c.digits[char]-1), bitCount+c.bits
		if bitCount < 8 {
			continue
		}
		bitCount -= 8
		var ok bool
		expected, ok = stepUTF8(byte(pendingBits>>(bitCount&7)), expected)
		if !ok {
			return false
		}
		decodedCount++
		if decodedCount == sampleBytes {
			break
		}
	}
	return true
}

// stepUTF8 checks that b can come next in UTF-8 text. expected is the number of continuation bytes that are still
// to come, or -1 if that is unknown. The first result is its new value after b.
func stepUTF8(b byte, expected int) (int, bool) {
	switch {
	case !utf8.RuneStart(b):
		return max(expected-1, -1), expected != 0
	case b < utf8.RuneSelf:
		return 0, expected <= 0 && (b >= ' ' || b == '\n' || b == '\r' || b == '\t')
	}
	size := bits.LeadingZeros8(^b)
	return size - 1, expected <= 0 && size <= utf8.UTFMax
}
