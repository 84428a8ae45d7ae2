package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/codemode/codemode/internal/fuzzy"
)

const (
	serverWeight    = 0.4  // weight of the server's score in the score of each of its tools
	nameBonus       = 0.6  // bonus for a tool whose whole name is in the query
	serverBonus     = 0.5  // bonus for the tools of a server that the query names
	exactMatchScore = 1000 // added if the query equals the tool's name
)

// A hit is a tool that matches.
type hit struct {
	toolIndex int32
	score     float32
}

// rankTools returns the tools that match query, best first. If serverName is not empty, only that server is searched.
func (x *Index) rankTools(query, serverName string) []hit {
	words := tokenizeQuery(query)
	scores := make([]float32, len(x.tools))
	clauseScores := make([]float32, len(x.tools))
	serverScores := make([]float32, len(x.servers))
	matched := map[*term]float32{}
	for _, c := range x.buildClauses(words) {
		clear(clauseScores)
		x.scoreClause(c, clauseScores, matched)
		for s, server := range x.servers {
			var maxScore float32
			for i := server.startIndex; i < server.endIndex; i++ {
				scores[i] += clauseScores[i]
				maxScore = max(maxScore, clauseScores[i])
			}
			serverScores[s] += maxScore * server.sizeWeight
		}
	}

	ngrams := joinNGrams(words)
	folded := fuzzy.Fold(query)
	operation := parseOperationQuery(query, words)
	var hits []hit
	for s, server := range x.servers {
		if serverName != "" && server.name != serverName {
			continue
		}
		boost := float32(1)
		if slices.ContainsFunc(server.aliases, func(name string) bool { return ngrams[name] }) {
			boost += serverBonus
		}
		for i := server.startIndex; i < server.endIndex; i++ {
			t := &x.tools[i]
			score := operation.adjustScore(t, scores[i])
			if folded != "" && (folded == t.foldedName || strings.TrimPrefix(folded, server.aliases[0]) == t.foldedName) {
				score += exactMatchScore
			}
			if score > 0 {
				coverage := t.computeNameCoverage(matched)
				hits = append(hits, hit{int32(i), (score*(1+nameBonus*coverage*coverage) + serverWeight*serverScores[s]) * boost})
			}
		}
	}
	slices.SortFunc(hits, compareHits)
	return hits
}

func compareHits(a, b hit) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Compare(a.toolIndex, b.toolIndex)
}

// computeNameCoverage returns the weighted fraction, from 0 to 1, of the tool's name terms that are in matched.
func (t *indexedTool) computeNameCoverage(matched map[*term]float32) (coverage float32) {
	for _, part := range t.nameTerms {
		coverage += matched[part] / float32(len(t.nameTerms))
	}
	return coverage
}

// scoreClause stores each tool's score for c in clauseScores, and the weight of each matching term in matched.
func (x *Index) scoreClause(c queryClause, clauseScores []float32, matched map[*term]float32) {
	// Cap the IDF, so that a rare synonym does not outweigh the common word that it replaces.
	maxIDF := x.computeIDF(1)
	if original := x.terms[c[0].term]; original != nil {
		maxIDF = original.idf
	}
	for _, a := range c {
		t := x.terms[a.term]
		if t == nil {
			continue
		}
		matched[t] = max(matched[t], a.weight)
		weight := a.weight * min(t.idf, maxIDF)
		for _, p := range t.postings {
			clauseScores[p.toolIndex] = max(clauseScores[p.toolIndex], weight*p.weight)
		}
	}
}

// joinNGrams returns the set of all concatenations of one to four consecutive words.
func joinNGrams(words []string) map[string]bool {
	ngrams := map[string]bool{}
	for i := range words {
		for end := i + 1; end <= min(i+4, len(words)); end++ {
			ngrams[strings.Join(words[i:end], "")] = true
		}
	}
	return ngrams
}
