package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"

	"github.com/codemode/codemode/internal/fuzzy"
)

const maxWordBytes = 40

// forEachWord calls visit for each word in text, in lower case and without accents. It also splits identifiers.
// Writing systems without spaces yield overlapping character bigrams.
func forEachWord(text string, visit func(word string)) {
	for word := range fuzzy.Words(text) {
		if utf8.RuneCountInString(word) == len(word) {
			if len(word) <= maxWordBytes {
				visit(strings.ToLower(word))
			}
			continue
		}
		runes := []rune(strings.ToLower(removeAccents(word)))
		for start, end := 0, 0; start < len(runes); start = end {
			for end < len(runes) && isUnspacedScript(runes[end]) == isUnspacedScript(runes[start]) {
				end++
			}
			if !isUnspacedScript(runes[start]) || end-start == 1 {
				visit(string(runes[start:min(end, start+maxWordBytes)]))
				continue
			}
			for i := start; i+2 <= end; i++ {
				visit(string(runes[i : i+2]))
			}
		}
	}
}

func removeAccents(word string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if 0x300 <= r && r < 0x370 {
			return -1
		}
		return r
	}, norm.NFKD.String(word)))
}

func isUnspacedScript(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai))
}

// stemWord returns the term under which a word is indexed.
func stemWord(word string) string {
	switch {
	case len(word) < 3 || word[0] >= utf8.RuneSelf:
		return word
	case word == "prs" || word == "dbs" || word == "vms" || word == "pdfs" || word == "csvs": // the stemmer keeps the plural s of a word without vowels
		return word[:len(word)-1]
	}
	env := snowballstem.NewEnv(word)
	english.Stem(env)
	return env.Current()
}

// isStopWord reports whether word is an English function word or a politeness word, which says little about a tool.
func isStopWord(word string) bool {
	switch word {
	case "a", "an", "the", "this", "that", "these", "those", "some", "any", "each", "every", "such", "other", "another",
		"i", "me", "my", "we", "us", "our", "you", "your", "it", "its", "they", "them", "their", "he", "she", "his", "her",
		"am", "is", "are", "was", "were", "be", "been", "being", "do", "does", "did", "have", "has", "had",
		"can", "could", "will", "would", "shall", "should", "may", "might", "must", "s", "t", "m", "d", "ll", "re", "ve",
		"of", "to", "in", "on", "at", "by", "for", "from", "with", "into", "onto", "about", "as", "up", "out", "over", "via",
		"and", "or", "but", "if", "so", "than", "then", "also", "not", "just", "very", "really", "there", "here",
		"what", "which", "who", "whom", "whose", "when", "where", "why", "how", "while",
		"please", "help", "want", "need", "like", "hi", "hey", "hello", "thanks", "let", "know", "give", "provide", "using", "use", "including":
		return true
	}
	return false
}

// isGenericTerm reports whether term is common in queries on any subject, even if it is rare in the index.
func isGenericTerm(term string) bool {
	switch term {
	case "get", "find", "show", "tell", "look", "see", "make", "go", "assist", "tri", "interest", "tool", "avail",
		"specif", "detail", "inform", "data", "base", "relat", "differ", "particular", "comprehens",
		"best", "good", "more", "most", "all", "one", "two", "three", "way", "thing", "someth", "right", "well":
		return true
	}
	return false
}
