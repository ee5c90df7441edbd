package inspect

import (
	"math/bits"
	"sync"
	"unicode/utf8"
)

// A codec turns groups of characters into groups of bytes.
type codec struct {
	// digits has each character's value plus one, and 0 for the others.
	digits       [256]uint8
	bits         uint
	chars, bytes int
}

const (
	minRun = 20
	// Images are long, so a run is decoded only if a sample of it is text.
	sampleBytes  = 15
	sampleStride = 96
	minWrapWidth = 40
)

var codecs = sync.OnceValue(func() *[2]codec {
	all := &[2]codec{{bits: 6, chars: 4, bytes: 3}, {bits: 4, chars: 2, bytes: 1}}
	const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	for i, alphabets := range [...][2]string{{letters + "+/", letters + "-_"}, {"0123456789abcdef", "0123456789ABCDEF"}} {
		for _, alphabet := range alphabets {
			for value, b := range []byte(alphabet) {
				all[i].digits[b] = uint8(value + 1)
			}
		}
	}
	return all
})

// decode passes over line breaks, and reads a foreign character as zero.
func (c *codec) decode(out, text []byte) []byte {
	var pending, count uint
	for _, b := range text {
		if b <= ' ' {
			continue
		}
		pending, count = pending<<(c.bits&7)|uint(max(c.digits[b], 1)-1), count+c.bits
		if count >= 8 {
			count -= 8
			out = append(out, byte(pending>>(count&7)))
		}
	}
	return out
}

// beginsWithText reports whether the first bytes, which may start inside a character, are shaped like UTF-8 without
// controls.
func (c *codec) beginsWithText(text []byte) bool {
	var pending, count uint
	read, owed := 0, -1
	for _, char := range text {
		if char <= ' ' {
			continue
		}
		if c.digits[char] == 0 {
			return false
		}
		pending, count = pending<<(c.bits&7)|uint(c.digits[char]-1), count+c.bits
		if count < 8 {
			continue
		}
		count -= 8
		var ok bool
		owed, ok = continues(byte(pending>>(count&7)), owed)
		if !ok {
			return false
		}
		read++
		if read == sampleBytes {
			break
		}
	}
	return true
}

// continues takes how many bytes the last character is owed, or -1 if that is unknown, and returns the same after b.
func continues(b byte, owed int) (int, bool) {
	switch {
	case !utf8.RuneStart(b):
		return max(owed-1, -1), owed != 0
	case b < utf8.RuneSelf:
		return 0, owed <= 0 && (b >= ' ' || b == '\n' || b == '\r' || b == '\t')
	}
	size := bits.LeadingZeros8(^b)
	return size - 1, owed <= 0 && size <= utf8.UTFMax
}
