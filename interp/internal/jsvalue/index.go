package jsvalue

import (
	"fmt"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/codemode/codemode/internal/alloc"
	"github.com/codemode/codemode/internal/rawjson"
)

const (
	maxDepth = 10_000

	// An object with up to this many members is searched linearly. A larger object gets a keyTable.
	maxLinearSearchMembers = 48
)

// A document is JSON text with an index of the offsets of its values.
// The index contains no pointers, so the garbage collector does not scan it.
type document struct {
	realm      *Realm
	text       string
	nodes      []node // the members of each container are contiguous
	containers []containerInfo

	fromTool bool // allows NaN and Infinity, and makes more large integers BigInts
}

// A node is the index entry of one JSON value.
type node struct {
	keyOffset  uint32 // for an object member, the offset of its key after the opening quote
	start, end uint32
	detail     uint32 // for a container, its index in containers; for any other value, its flags
}

// A containerInfo describes an object or array. Its members are nodes[first : first+count].
type containerInfo struct {
	first, count uint32
	flags        uint32
}

const (
	flagEscaped      = 1 << iota // a string with a backslash
	flagNonCanonical             // JSON.stringify would produce different bytes
	flagNoView                   // an object with a key that is escaped, is duplicated or starts with a digit
)

// A syntaxError describes invalid JSON with the message that Node.js uses.
type syntaxError struct {
	text   string
	offset int
}

func (e *syntaxError) Error() string {
	if e.offset >= len(e.text) {
		return "Unexpected end of JSON input"
	}
	found, _ := utf8.DecodeRuneInString(e.text[e.offset:])
	excerpt := `"` + strings.ToValidUTF8(e.text[max(e.offset-20, 0):min(e.offset+20, len(e.text))], "") + `"`
	if e.offset > 20 {
		excerpt = "..." + excerpt
	}
	if e.offset+20 < len(e.text) {
		excerpt += "..."
	}
	return fmt.Sprintf("Unexpected token '%c', %s is not valid JSON", found, excerpt)
}

var errTooDeep = fmt.Errorf("JSON nests deeper than %d levels", maxDepth)

// An indexer builds the index of one document. Its scan methods return the end offset, or -1 with err set.
type indexer struct {
	*document
	pendingMembers    []node // members of the containers that are not closed yet
	nonCanonicalCount int    // number of constructs that JSON.stringify would write differently
	err               error
}

// indexDocument validates text, which must be valid UTF-8, and returns its document and root node.
func (r *Realm) indexDocument(text string, fromTool bool) (*document, node, error) {
	x := indexer{document: &document{realm: r, text: text, fromTool: fromTool}, pendingMembers: make([]node, 0, 16)}
	// Typical data has a value in every 16 bytes or more.
	x.nodes = alloc.Make[node](len(text) / 16)
	x.containers = alloc.Make[containerInfo](len(text) / 80)
	end := x.scanValue(x.skipWhitespace(0), 0, 0)
	if end >= 0 {
		end = x.skipWhitespace(end)
		if end < len(text) {
			end = x.fail(end)
		}
	}
	if end < 0 {
		return nil, node{}, x.err
	}
	return x.document, x.pendingMembers[0], nil
}

func (x *indexer) fail(offset int) int {
	x.err = &syntaxError{x.text, offset}
	return -1
}

// byteAt returns text[i], or 0 if i is out of range.
func byteAt(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func (x *indexer) skipWhitespace(i int) int {
	if uint(i) < uint(len(x.text)) && x.text[i] > ' ' {
		return i
	}
	return x.skipWhitespaceSlow(i)
}

func (x *indexer) skipWhitespaceSlow(i int) int {
	x.nonCanonicalCount++
	for text := x.text; i < len(text) && (text[i] == ' ' || text[i] == '\n' || text[i] == '\t' || text[i] == '\r'); {
		i++
	}
	return i
}

// scanValue scans the value at offset i and appends its node to pendingMembers. key is the offset of its key, if it has one.
func (x *indexer) scanValue(i, key, depth int) (end int) {
	var detail uint32
	switch byteAt(x.text, i) {
	case '"':
		end = indexSpecialByte(x.text, i+1) + 1
		if byteAt(x.text, end-1) != '"' {
			end, detail = x.scanStringTail(end - 1)
		}
	case '{', '[':
		end = x.scanContainer(i, depth+1)
		detail = uint32(len(x.containers) - 1)
	case 't':
		end = x.scanKeyword(i, "true")
	case 'f':
		end = x.scanKeyword(i, "false")
	case 'n':
		end = x.scanKeyword(i, "null")
	default:
		end, detail = x.scanNumber(i)
	}
	x.pendingMembers = append(x.pendingMembers, node{uint32(key), uint32(i), uint32(end), detail})
	return end
}

func (x *indexer) scanKeyword(i int, keyword string) int {
	for j := range len(keyword) {
		if byteAt(x.text, i+j) != keyword[j] {
			return x.fail(i + j)
		}
	}
	return i + len(keyword)
}

func (x *indexer) scanContainer(i, depth int) int {
	if depth > maxDepth {
		x.err = errTooDeep
		return -1
	}
	text := x.text
	base := len(x.pendingMembers)
	initialNonCanonicalCount := x.nonCanonicalCount
	closingBracket := text[i] + 2 // ASCII puts each closing bracket two after its opening one
	var flags uint32
	var keyHashBits uint64 // one bit for the hash of each key
	for i = x.skipWhitespace(i + 1); byteAt(text, i) != closingBracket || len(x.pendingMembers) > base; i = x.skipWhitespace(i + 1) {
		key := i + 1
		if closingBracket == '}' {
			if byteAt(text, i) != '"' {
				return x.fail(i)
			}
			var escapes uint32
			i = indexSpecialByte(text, key) + 1
			if byteAt(text, i-1) != '"' {
				i, escapes = x.scanStringTail(i - 1)
				if i < 0 {
					return -1
				}
			}
			name := text[key:i] // with its closing quote
			bit := uint64(1) << ((uint(len(name))*11 + uint(name[0])*3 + uint(name[len(name)/2])) % 64)
			isLarge := len(x.pendingMembers)-base >= maxLinearSearchMembers
			startsWithDigit := name[0]-'0' < 10
			if escapes != 0 || startsWithDigit || !isLarge && keyHashBits&bit != 0 && x.isDuplicateKey(name, base) {
				flags = flagNoView
				x.nonCanonicalCount++
			} else if isLarge { // duplicates in a large object are detected later, by newKeyTable
				x.nonCanonicalCount++
			}
			keyHashBits |= bit
			if byteAt(text, i) != ':' {
				i = x.skipWhitespaceSlow(i)
				if byteAt(text, i) != ':' {
					return x.fail(i)
				}
			}
			i = x.skipWhitespace(i + 1)
		}
		i = x.scanValue(i, key, depth)
		if i < 0 {
			return -1
		}
		if byteAt(text, i) == ',' {
			continue
		}
		i = x.skipWhitespace(i)
		if byteAt(text, i) == closingBracket {
			break
		}
		if byteAt(text, i) != ',' {
			return x.fail(i)
		}
	}
	if x.nonCanonicalCount != initialNonCanonicalCount {
		flags |= flagNonCanonical
	}
	x.containers = append(x.containers, containerInfo{uint32(len(x.nodes)), uint32(len(x.pendingMembers) - base), flags})
	x.nodes = append(x.nodes, x.pendingMembers[base:]...)
	x.pendingMembers = x.pendingMembers[:base]
	return i + 1
}

// isDuplicateKey reports whether a member in pendingMembers[base:] has the key name, which includes its closing quote.
func (x *indexer) isDuplicateKey(name string, base int) bool {
	for _, member := range x.pendingMembers[base:] {
		if other := x.text[member.keyOffset:]; other[0] == name[0] && strings.HasPrefix(other, name) { // comparing the first byte avoids most calls
			return true
		}
	}
	return false
}

// scanStringTail scans the rest of a string from offset i, which is its first backslash or control character.
func (x *indexer) scanStringTail(i int) (end int, flags uint32) {
	for text := x.text; byteAt(text, i) != '"'; i = indexSpecialByte(text, i+2) {
		if byteAt(text, i) != '\\' {
			return x.fail(i), 0
		}
		flags |= flagEscaped
		switch byteAt(text, i+1) {
		case '"', '\\', 'n', 't', 'r', 'b', 'f':
			continue
		case '/':
		default:
			if rawjson.CodeUnit(text[i:]) < 0 {
				return x.fail(i + 1), 0
			}
		}
		flags |= flagNonCanonical
		x.nonCanonicalCount++
	}
	return i + 1, flags
}

// indexSpecialByte returns the offset of the first quote, backslash or control character at or after i, or len(text).
// It tests eight bytes at a time.
func indexSpecialByte(text string, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		s := text[i : i+8]
		w := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		// Flipping one bit moves the quote just above the control characters, so one test finds both.
		if found := ((w ^ ones*0x02 - ones*0x21) | (w ^ ones*'\\' - ones)) &^ w & highs; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(text) && text[i] != '"' && text[i] != '\\' && text[i] >= ' ' {
		i++
	}
	return i
}

func (x *indexer) scanNumber(start int) (end int, flags uint32) {
	i := start
	if byteAt(x.text, i) == '-' {
		i++
	}
	integerStart := i
	if byteAt(x.text, i) == '0' {
		i++
	} else if byteAt(x.text, i) > '9' {
		return x.scanNonFinite(start, i), flagNonCanonical
	} else {
		i = x.scanDigits(i)
		if i < 0 {
			return -1, 0
		}
	}
	// A number with up to 15 digits round-trips through a float64, and is printed without a trailing zero or an exponent.
	canonical := i-integerStart <= 15 && (integerStart == start || x.text[integerStart] != '0')
	if byteAt(x.text, i) == '.' {
		i = x.scanDigits(i + 1)
		if i < 0 {
			return -1, 0
		}
		canonical = i-integerStart <= 16 && x.text[i-1] != '0' && !strings.HasPrefix(x.text[integerStart:], "0.000000")
	}
	if byteAt(x.text, i)|0x20 == 'e' {
		i++
		if byteAt(x.text, i) == '+' || byteAt(x.text, i) == '-' {
			i++
		}
		i = x.scanDigits(i)
		canonical = false
	}
	if canonical {
		return i, 0
	}
	x.nonCanonicalCount++
	return i, flagNonCanonical
}

// scanNonFinite scans NaN, Infinity or -Infinity, which Python's json module writes. i is the offset after the sign.
func (x *indexer) scanNonFinite(start, i int) int {
	x.nonCanonicalCount++
	switch {
	case x.fromTool && x.text[start] == 'N':
		return x.scanKeyword(i, "NaN")
	case x.fromTool && x.text[i] == 'I':
		return x.scanKeyword(i, "Infinity")
	}
	return x.fail(i)
}

func (x *indexer) scanDigits(start int) int {
	i := start
	for byteAt(x.text, i)-'0' < 10 {
		i++
	}
	if i == start {
		return x.fail(i)
	}
	return i
}
