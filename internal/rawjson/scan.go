package rawjson

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Most servers embed JSON in a text block, so a large result is usually one string with an escape every few bytes.
// Other results have a short string every few bytes. A general decoder branches at each of these. The functions in
// this file process eight bytes at a time instead (SWAR), and build bit masks with one bit per byte of a block.

const (
	lowBitMask       = 0x0101010101010101
	lowSevenBitsMask = 0x7f * lowBitMask
	highBitMask      = 0x80 * lowBitMask

	blockSize = 64
)

var littleEndian = binary.LittleEndian

// matchByte returns a word with the high bit set in each byte of word that equals c.
func matchByte(word uint64, c byte) uint64 {
	return highBitMask &^ ((word&lowSevenBitsMask ^ lowBitMask*uint64(c)) + lowSevenBitsMask | word)
}

// packHighBits packs the high bit of each byte of word into the lowest byte. All other bits must be zero.
func packHighBits(word uint64) uint64 { return word * 0x0002040810204081 >> 56 }

// A block is 64 bytes of input, one for each bit of a uint64 mask.
type block [blockSize]byte

// blockAt returns the block at the start of data. If data is shorter than a block, it is copied into padded, which
// must be zeroed.
func blockAt(data []byte, padded *block) *block {
	if len(data) >= blockSize {
		return (*block)(data)
	}
	copy(padded[:], data)
	return padded
}

func (b *block) backslashMask() uint64 {
	wordMask := func(i int) uint64 { return packHighBits(matchByte(littleEndian.Uint64(b[i:]), '\\')) << i }
	return wordMask(0) | wordMask(8) | wordMask(16) | wordMask(24) | wordMask(32) | wordMask(40) | wordMask(48) | wordMask(56)
}

func (b *block) quoteMask() uint64 {
	wordMask := func(i int) uint64 { return packHighBits(matchByte(littleEndian.Uint64(b[i:]), '"')) << i }
	return wordMask(0) | wordMask(8) | wordMask(16) | wordMask(24) | wordMask(32) | wordMask(40) | wordMask(48) | wordMask(56)
}

// findEscapeStarts returns the mask of the backslashes that start an escape: the first of a run, the third, and so
// on. Subtracting a run from itself shifted by one propagates a borrow along the run if it starts at an even index,
// which inverts the alternating pattern.
func findEscapeStarts(backslashes uint64) uint64 {
	const odd = 0xaaaaaaaaaaaaaaaa
	return ((backslashes<<1 | odd) - backslashes ^ odd) & backslashes
}

// bracketAndBackslashMask returns the mask of the brackets, backslashes and
//
// characters. These are exactly the bytes in the range '{' to '}' after bit 0x20 is set.
func (b *block) bracketAndBackslashMask() uint64 {
	wordMask := func(i int) uint64 {
		word := littleEndian.Uint64(b[i:])
		low := word&lowSevenBitsMask | lowBitMask*0x20
		return packHighBits((low+lowBitMask*(0x80-'{'))&^(low+lowBitMask*(0x7f-'}')|word)&highBitMask) << i
	}
	return wordMask(0) | wordMask(8) | wordMask(16) | wordMask(24) | wordMask(32) | wordMask(40) | wordMask(48) | wordMask(56)
}

// skipContainer returns the index just past the object or array that opens at data[i], or -1.
// A byte is inside a string if an odd number of unescaped quotes precedes it.
func skipContainer(data []byte, i int) int {
	var escaped uint64 // 1 if the previous block ended with a backslash that starts an escape
	for depth, quoteCount := 0, 0; i < len(data); i += blockSize {
		var padded block
		b := blockAt(data[i:], &padded)
		quotes := b.quoteMask() &^ escaped
		if quotes == 0 && quoteCount%2 == 1 { // the whole block is inside a string
			end := findStringEnd(data, i)
			if end < 0 {
				break
			}
			i = end - blockSize
			quoteCount = 0
			escaped = 0
			continue
		}
		candidates := b.bracketAndBackslashMask() &^ escaped
		for escaped = 0; candidates != 0; candidates &= candidates - 1 {
			n := bits.TrailingZeros64(candidates) % blockSize
			bit := candidates & -candidates
			switch c := b[n]; {
			case (quoteCount+bits.OnesCount64(quotes&(bit-1)))%2 == 1:
				if c == '\\' {
					quotes &^= bit << 1
					candidates &^= bit << 1
					escaped = bit >> 63
				}
			case c|0x20 == '{':
				depth++
			case c|0x20 == '}':
				depth--
				if depth == 0 {
					return i + n + 1
				}
			}
		}
		quoteCount += bits.OnesCount64(quotes)
	}
	return -1
}

// skipString returns the index just past the string that opens at data[open], or -1.
func skipString(data []byte, open int) int {
	i := open + 1
	for fastPathEnd := min(len(data)-8, i+24); i <= fastPathEnd; i += 8 { // most strings are too short to amortize a call to bytes.IndexByte
		if quotes := matchByte(littleEndian.Uint64(data[i:]), '"'); quotes != 0 {
			i += bits.TrailingZeros64(quotes) / 8
			if data[i-1] != '\\' {
				return i + 1
			}
			break
		}
	}
	return findStringEnd(data, i)
}

// findStringEnd is like skipString, but i can be any index inside the string.
func findStringEnd(data []byte, i int) int {
	for i < len(data) {
		quote := bytes.IndexByte(data[i:], '"')
		if quote < 0 {
			break
		}
		i += quote + 1
		if !isEscaped(data, i-1) {
			return i
		}
		// One escaped quote is usually followed by many more, so continue block by block.
		for escaped := uint64(0); i+blockSize <= len(data); i += blockSize {
			b := (*block)(data[i:])
			quotes := b.quoteMask()
			found := findEscapeStarts(b.backslashMask() &^ escaped)
			if quotes == 0 {
				break
			}
			if ends := quotes &^ (found<<1 | escaped); ends != 0 {
				return i + bits.TrailingZeros64(ends) + 1
			}
			escaped = found >> 63
		}
	}
	return -1
}

// isEscaped reports whether an odd number of backslashes comes before data[i], inside a string.
func isEscaped(data []byte, i int) bool {
	start := i
	for data[start-1] == '\\' {
		start--
	}
	return (i-start)%2 == 1
}
