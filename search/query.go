package search

import (
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/codemode/codemode/internal/fuzzy"
)

const (
	maxQueryWords  = 128
	maxCorrections = 6 // maximum number of words in a query that get spelling correction

	correctionWeight    = 0.6 // weight of a spelling correction or a prefix completion
	genericTermWeight   = 0.5
	prefixVariantWeight = 0.3
	stopWordWeight      = 0.2
)

// A queryClause is one word or phrase of a query, followed by its alternatives. A tool scores only its best alternative.
type queryClause []alternative

// tokenizeQuery splits query into words. A file path becomes "file" and its extension, and a URL becomes "url" and its
// host name, because their other parts are user data.
func tokenizeQuery(query string) []string {
	var words []string
	for field := range strings.FieldsSeq(query) {
		field = strings.Trim(field, `"'()[].,;:?!`+"`")
		if _, afterScheme, ok := strings.Cut(field, "://"); ok {
			host, _, _ := strings.Cut(afterScheme, "/")
			field = "url " + strings.TrimSuffix(strings.TrimPrefix(host, "www."), path.Ext(host))
		} else if strings.HasPrefix(strings.TrimLeft(field, "~."), "/") && strings.Count(field, "/") > 1 {
			field = "file " + path.Ext(field)
		}
		forEachWord(field, func(word string) { words = append(words, word) })
	}
	return words[:min(len(words), maxQueryWords)]
}

// buildClauses returns one clause for each distinct word, known phrase and compound in words.
func (x *Index) buildClauses(words []string) []queryClause {
	var clauses []queryClause
	addClause := func(term string, weight float32, alternatives ...alternative) {
		if slices.ContainsFunc(clauses, func(c queryClause) bool { return c[0].term == term }) {
			return
		}
		c := append(queryClause{{term, 1}}, alternatives...)
		for _, a := range c {
			for _, other := range loadVocabulary()[a.term] {
				c = append(c, alternative{other.term, a.weight * other.weight})
			}
		}
		for i := range c {
			c[i].weight *= weight
		}
		clauses = append(clauses, c)
	}
	correctionCount := 0
	previous := ""
	for i, word := range words {
		stemmed := stemWord(word)
		if phrase := previous + " " + stemmed; loadVocabulary()[phrase] != nil {
			addClause(phrase, 1)
		}
		previous = stemmed
		if isStopWord(word) {
			addClause(stemmed, stopWordWeight)
			continue
		}
		if i > 0 && !isStopWord(words[i-1]) { // Also match two adjacent words as one: "Git Hub", "screen shot".
			if joined := stemWord(words[i-1] + word); x.terms[joined] != nil {
				addClause(joined, 1)
			}
		}
		first, size := utf8.DecodeRuneInString(word)
		switch {
		case isUnspacedScript(first) && size == len(word):
			addClause(stemmed, 1, x.findBigrams(first)...)
		case isGenericTerm(stemmed):
			addClause(stemmed, genericTermWeight)
		case x.terms[stemmed] != nil || loadVocabulary()[stemmed] != nil || isUnspacedScript(first) || correctionCount == maxCorrections:
			addClause(stemmed, 1, x.findPrefixVariants(stemmed)...)
		default:
			correctionCount++
			if head, tail := x.splitCompound(word); head != "" {
				addClause(head, correctionWeight)
				addClause(tail, correctionWeight)
			}
			addClause(stemmed, 1, append(x.findCorrections(word), x.findPrefixVariants(stemmed)...)...)
		}
	}
	return clauses
}

// splitCompound splits word into two indexed terms. It returns empty strings if there is no such split.
func (x *Index) splitCompound(word string) (head, tail string) {
	for i := 3; i <= len(word)-3; i++ {
		if x.terms[word[:i]] != nil && x.terms[stemWord(word[i:])] != nil {
			return word[:i], stemWord(word[i:])
		}
	}
	return "", ""
}

// findCorrections returns the indexed words that start with unknown or are within a small edit distance of it.
func (x *Index) findCorrections(unknown string) []alternative {
	runes := []rune(unknown)
	if len(runes) < 3 || runes[0] <= '9' {
		return nil
	}
	corrections := x.findCompletions(unknown)
	if len(runes) < 4 {
		return corrections
	}
	maxDistance := 1 + min(1, len(runes)/8)
	for _, w := range x.words {
		// A typo rarely changes both of the first two letters.
		if len(w.runes) < 3 || w.runes[0] != runes[0] && w.runes[1] != runes[1] && w.runes[0] != runes[1] && w.runes[1] != runes[0] {
			continue
		}
		if distance := fuzzy.Distance(runes, w.runes, maxDistance); distance <= maxDistance {
			corrections = append(corrections, alternative{w.term, correctionWeight / float32(distance)})
		}
	}
	return corrections
}

// findCompletions returns the indexed words that start with prefix, weighted by the fraction that prefix covers.
func (x *Index) findCompletions(prefix string) []alternative {
	const maxCompletions = 32
	var found []alternative
	i, _ := slices.BinarySearchFunc(x.words, prefix, func(w indexedWord, prefix string) int { return strings.Compare(w.text, prefix) })
	for ; i < len(x.words) && len(found) < maxCompletions && strings.HasPrefix(x.words[i].text, prefix); i++ {
		found = append(found, alternative{x.words[i].term, correctionWeight * float32(len(prefix)) / float32(len(x.words[i].text))})
	}
	return found
}

// findPrefixVariants returns the indexed terms that are a prefix or an extension of term: health and healthier,
// Korea and Korean.
func (x *Index) findPrefixVariants(term string) []alternative {
	const minLength = 5
	if len(term) < minLength || !isEnglish(term) {
		return nil
	}
	found := x.findCompletions(term)
	for end := minLength; end < len(term); end++ {
		if x.terms[term[:end]] != nil {
			found = append(found, alternative{term: term[:end]})
		}
	}
	for i := range found {
		found[i].weight = prefixVariantWeight
	}
	return found
}

// findBigrams returns the indexed character bigrams that contain character.
func (x *Index) findBigrams(character rune) []alternative {
	var found []alternative
	for _, w := range x.words {
		if len(w.runes) == 2 && slices.Contains(w.runes, character) && len(found) < 64 {
			found = append(found, alternative{w.term, correctionWeight})
		}
	}
	return found
}
