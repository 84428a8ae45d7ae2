//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

type query struct {
	Query, Style string
	Relevant     []string // server/tool
}

type score struct {
	queries, first, topFiveCount int
	reciprocalRankSum            float64
}

func (s *score) add(rank int) {
	s.queries++
	if rank < 0 {
		return
	}
	s.reciprocalRankSum += 1 / float64(rank+1)
	if rank == 0 {
		s.first++
	}
	if rank < 5 {
		s.topFiveCount++
	}
}

func (s score) String() string {
	n := float64(s.queries)
	return fmt.Sprintf("%d queries, hit@1 %.3f, hit@5 %.3f, MRR@10 %.3f", s.queries, float64(s.first)/n, float64(s.topFiveCount)/n, s.reciprocalRankSum/n)
}

var punctuation = regexp.MustCompile(`[^\pL\pN]+`)

// normalizeToolPath reduces tools.a["b-c"] and a/b-c to the same key.
func normalizeToolPath(path string) string {
	return strings.ToLower(punctuation.ReplaceAllString(strings.TrimPrefix(path, "tools"), ""))
}

func runSearch(flags *flag.FlagSet, args []string) error {
	return forEachServer(flags, args, func(s serverSpec) error { return scoreSearch(s, flags.Arg(0), flags.Arg(1)) })
}

func scoreSearch(s serverSpec, dir, queries string) error {
	dir, _ = filepath.Abs(dir)
	lines, err := os.ReadFile(queries)
	if err != nil {
		return err
	} else if len(lines) == 0 {
		return fmt.Errorf("%s has no queries", queries)
	}
	catalogs, _ := filepath.Glob(filepath.Join(dir, "*.json"))
	r, err := s.start(catalogs, nil)
	if err != nil {
		return err
	}
	defer r.stop()

	var all score
	var times []float64
	byStyle := map[string]*score{}
	for line := range strings.Lines(string(lines)) {
		var q query
		if err := json.Unmarshal([]byte(line), &q); err != nil {
			return err
		}
		startTime := time.Now()
		rank, err := q.findRank(r)
		if err != nil {
			return fmt.Errorf("%q: %w", q.Query, err)
		}
		times = append(times, millisecondsSince(startTime))
		if byStyle[q.Style] == nil {
			byStyle[q.Style] = &score{}
		}
		byStyle[q.Style].add(rank)
		all.add(rank)
	}
	for _, style := range slices.Sorted(maps.Keys(byStyle)) {
		fmt.Printf("%s: %v\n", style, *byStyle[style])
	}
	fmt.Printf("all: %v, median %.2f ms\n", all, computeMedian(times))
	return nil
}

// findRank returns the index of the first relevant tool in the top ten results, or -1.
func (q query) findRank(r *serverProcess) (int, error) {
	result, err := r.execute(fmt.Sprintf(`return search({query: %s, limit: 10}).items.map(item => item.path)`, mustMarshalJSON(q.Query)))
	if err != nil {
		return 0, err
	}
	var paths []string
	if json.Unmarshal([]byte(result.getFirstText()), &paths) != nil {
		return 0, errors.New(result.getFullText())
	}
	return slices.IndexFunc(paths, func(path string) bool {
		return slices.ContainsFunc(q.Relevant, func(expected string) bool { return normalizeToolPath("tools"+expected) == normalizeToolPath(path) })
	}), nil
}
