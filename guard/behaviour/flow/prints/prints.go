// Package prints turns text into keyed fingerprints, by which a later text can be seen to quote it.
//
// Only letters and digits count, in lower case, so a quotation may be reflowed, escaped or punctuated anew.
// [Key.Extract] gives the fingerprints to remember of a result, and [Key.Search] gives those to look up for a call's
// arguments.
package prints

import (
	"encoding/binary"
	"math/bits"
)

// Print is a fingerprint.
type Print uint64

// Kind says what a fingerprint was taken of.
type Kind uint8

// The kinds, from the least sensitive to the most.
const (
	// Phrase is any [PhraseLength] letters from the start of a word.
	Phrase Kind = iota
	// Value is a figure, an identifier or a short field of a record.
	Value
	// Mailbox is an e-mail address.
	Mailbox
	// Personal is a telephone, card, account or passport number, or the like.
	Personal
	// Secret is a password, a key or a sign-in code, or a part of one.
	Secret
)

const (
	// PhraseLength is the most letters and digits that one fingerprint covers. It is about four words.
	PhraseLength = 20
	// minValue is the length of the shortest value, a PIN.
	minValue = 4
	// partLength is how much of a secret is enough to recognise it.
	partLength = 10
	// A word of more than longWord letters is encoded data, or is in a script without spaces, and so may be quoted from
	// anywhere. A phrase is remembered at every stride letters of it.
	longWord = 24
	stride   = 6
)

// Key is the random key of a session's fingerprints. Fingerprints made with different keys cannot be compared.
type Key [4]uint64

// mix scrambles two numbers into one.
func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}

// of returns the fingerprint of up to PhraseLength letters. It reads past their end, into the padding of a [text].
func (k *Key) of(letters []byte, start, length int) Print {
	window, used := (*[padding]byte)(letters[start:]), &usedBytes[length]
	first := binary.LittleEndian.Uint64(window[:]) & used[0]
	second := binary.LittleEndian.Uint64(window[8:]) & used[1]
	third := binary.LittleEndian.Uint64(window[16:]) & used[2]
	return Print(mix(mix(first^k[0], second^k[1])^k[2], third^k[3]))
}

// usedBytes holds, for each number of letters, the bits that they take up in three machine words.
var usedBytes = func() (table [PhraseLength + 1][3]uint64) {
	for length := range table {
		table[length] = [3]uint64{lowBytes(length), lowBytes(length - 8), lowBytes(length - 16)}
	}
	return table
}()

// lowBytes returns a number in which the lowest count bytes are all ones.
func lowBytes(count int) uint64 { return 1<<(8*uint(max(count, 0))) - 1 }

// Name returns the fingerprint of an exact name, such as a host or a path. purpose keeps the uses of one name apart.
func (k *Key) Name(purpose, name string) Print {
	sum := k[2]
	for _, part := range [...]string{purpose, name} {
		sum = mix(sum^k[0], uint64(len(part))^k[3])
		for ; part != ""; part = part[min(8, len(part)):] {
			var chunk [8]byte
			copy(chunk[:], part)
			sum = mix(sum^k[0], binary.LittleEndian.Uint64(chunk[:])^k[1])
		}
	}
	return Print(sum)
}
