package search

import (
	_ "embed" // for vocabulary.txt
	"strings"
	"sync"
	"unicode/utf8"
)

//go:embed vocabulary.txt
var vocabularyText string

// The weights of alternatives, relative to 1 for the query word itself.
const (
	translationWeight = 0.9
	synonymWeight     = 0.75
	relatedWeight     = 0.45
)

// An alternative is a term that can match in place of a query word.
type alternative struct {
	term   string
	weight float32
}

// loadVocabulary returns the alternatives of each term. The key of a phrase is two terms separated by a space.
var loadVocabulary = sync.OnceValue(parseVocabulary)

func parseVocabulary() map[string][]alternative {
	alternatives := map[string][]alternative{}
	for line := range strings.Lines(vocabularyText) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		synonymList, relatedList, _ := strings.Cut(line, ">")
		synonyms := parseTerms(synonymList, synonymWeight)
		relatedTerms := parseTerms(relatedList, relatedWeight)
		for _, from := range synonyms {
			for _, to := range synonyms {
				if isEnglish(from.term) != isEnglish(to.term) {
					to.weight = translationWeight
				}
				alternatives[from.term] = append(alternatives[from.term], to)
			}
			alternatives[from.term] = append(alternatives[from.term], relatedTerms...)
		}
	}
	return alternatives
}

func isEnglish(term string) bool { return term[0] < utf8.RuneSelf }

func parseTerms(list string, weight float32) []alternative {
	var terms []alternative
	for entry := range strings.SplitSeq(list, ",") {
		var stems []string
		forEachWord(entry, func(word string) { stems = append(stems, stemWord(word)) })
		if stems != nil {
			terms = append(terms, alternative{strings.Join(stems, " "), weight})
		}
	}
	return terms
}
