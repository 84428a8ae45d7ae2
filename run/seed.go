package run

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
)

// A Seed is the 256-bit ChaCha8 key that determines every random value of a run.
// It is as sensitive as any key or password that the script generates.
type Seed [32]byte

// NewSeed returns a seed from the operating system's random source.
func NewSeed() (seed Seed) {
	_, _ = rand.Read(seed[:]) // never fails
	return seed
}

// ParseSeed parses the 64 hexadecimal digits of a seed, or a 64-bit number of up to 16 hexadecimal digits.
func ParseSeed(text string) (Seed, error) {
	key, err := hex.DecodeString(text)
	if err == nil && len(key) == len(Seed{}) {
		return Seed(key), nil
	}
	number, err := strconv.ParseUint(text, 16, 64)
	if err != nil {
		return Seed{}, fmt.Errorf("seed %.80q must be 64 hexadecimal digits, or 1 to 16", text)
	}
	return extendSeed(number), nil
}

// extendSeed returns the seed for a 64-bit number: its little-endian bytes, padded with zeros.
func extendSeed(number uint64) (seed Seed) {
	binary.LittleEndian.PutUint64(seed[:], number)
	return seed
}

// MarshalText returns the seed as 64 hexadecimal digits.
func (s Seed) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, s[:]), nil }

// UnmarshalJSON accepts a string that ParseSeed accepts, or a 64-bit number.
func (s *Seed) UnmarshalJSON(data []byte) error {
	number, err := strconv.ParseUint(string(data), 10, 64)
	if err == nil {
		*s = extendSeed(number)
		return nil
	}
	text, err := strconv.Unquote(string(data))
	if err != nil {
		return fmt.Errorf("seed %.80s must be a string or a 64-bit number", data)
	}
	*s, err = ParseSeed(text)
	return err
}
