package collation

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/codemode/codemode/interp/internal/intl/cldr"
)

func TestCompareFastAgreesWithSortKeys(t *testing.T) {
	var ascii []rune
	for r := range rune(128) {
		ascii = append(ascii, r)
	}
	alphabets := [][]rune{
		ascii, []rune("aAcChHdzsSlLnNyYgGtT"), []rune("a0019 .-_²１٣"), []rune("aAoOlL·åäöøßæıİ\u030a\u0308\u0301\u200d…"),
		[]rune("иИйеёіїг\u0306\u0308αά中文あカーゝ가😀1"),
	}
	random := rand.New(rand.NewPCG(1, 2))
	randomWord := func(alphabet []rune) string {
		letters := make([]rune, random.IntN(4))
		for i := range letters {
			letters[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(letters)
	}
	decided := 0
	total := 0
	for _, locale := range cldr.IDs() {
		for mode := range 4 {
			c := New(locale, Options{Sensitivity: "base", Numeric: mode&1 != 0, IgnorePunctuation: mode&2 != 0, CaseFirst: "false"})
			for i := range 1000 {
				alphabet := alphabets[i%len(alphabets)]
				shared := randomWord(alphabet)
				a := shared + randomWord(alphabet)
				b := shared + randomWord(alphabet)
				total++
				if fastOrder := c.compareFast(a, b); fastOrder != 0 {
					decided++
					if keyOrder := strings.Compare(c.buildSortKey(a), c.buildSortKey(b)); fastOrder != keyOrder {
						t.Fatalf("%s %+v: compareFast(%q, %q) = %d, but the sort keys compare as %d", locale, c.Options, a, b, fastOrder, keyOrder)
					}
				}
			}
		}
	}
	if decided < total/3 {
		t.Errorf("the fast path decided only %d of %d", decided, total)
	}
}

func TestKeyCacheIsBounded(t *testing.T) {
	c := New("en", Options{Sensitivity: "variant", CaseFirst: "false"})
	c.Compare("a", "A")
	c.keyCacheSize = maxKeyCacheSize
	if order := c.Compare("B", "b"); order != 1 || len(c.keyCache) != 2 {
		t.Errorf("order %d with %d cached keys", order, len(c.keyCache))
	}
}
