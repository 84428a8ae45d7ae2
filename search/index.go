package search

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/codemode/codemode/catalog"
	"github.com/codemode/codemode/internal/fuzzy"
	"github.com/codemode/codemode/internal/rawjson"
	"github.com/codemode/codemode/internal/schemaref"
)

// The indexed fields of a tool.
const (
	serverField = iota
	nameField
	summaryField
	descriptionField
	parameterField
	parameterDocField
	fieldCount
)

// The parameters of BM25F.
var (
	fieldWeights        = [fieldCount]float32{2.5, 3, 0.7, 0.9, 0.3, 0.3}
	lengthNormalization = [fieldCount]float32{0.3, 0.5, 0.4, 0.7, 0.6, 0.7}
)

const (
	saturation          = 1.4
	serverSizeExponent  = 0.3     // a server's score is divided by its tool count to this power
	serverCountMidpoint = 20      // with this many servers, server and tool counts have equal weight in a document frequency
	maxFieldBytes       = 8 << 10 // only this prefix of each field is indexed
)

// An Index ranks the tools of one catalog. It is safe for concurrent use.
type Index struct {
	catalog *catalog.Catalog
	tools   []indexedTool
	servers []indexedServer
	terms   map[string]*term
	words   []indexedWord // sorted by text; used for spelling correction and prefix completion
}

type indexedServer struct {
	name                 string
	aliases              []string // the folded name and, if it is distinctive, its first word
	startIndex, endIndex int      // the range of the server's tools in Index.tools
	sizeWeight           float32  // lower for a large server, which has more chance matches
}

type indexedTool struct {
	*catalog.Entry
	nameTerms  []*term
	foldedName string
	prior      float32
	signature  func() *catalog.Signature
}

type term struct {
	idf      float32
	postings []posting
}

type posting struct {
	toolIndex int32
	weight    float32 // the saturated term frequency, from 0 to 1
}

// An indexedWord is an unstemmed word that occurs in a tool, with its term.
type indexedWord struct {
	text  string
	runes []rune
	term  string
}

// New indexes a catalog.
func New(c *catalog.Catalog) *Index {
	x := &Index{catalog: c, terms: map[string]*term{}}
	b := indexBuilder{Index: x, stems: map[string]string{}}
	entries := c.Entries()
	fields := make([][fieldCount][]*term, len(entries))
	var averageLengths [fieldCount]float32
	for i, e := range entries {
		for f, text := range extractFields(e) {
			fields[i][f] = b.internTerms(text[:min(len(text), maxFieldBytes)])
			averageLengths[f] += float32(len(fields[i][f])) / float32(len(entries))
		}
		x.tools = append(x.tools, indexedTool{e, fields[i][nameField], fuzzy.Fold(e.Name), computePrior(e), sync.OnceValue(e.ReadSignature)})
		if i == 0 || e.Server != entries[i-1].Server {
			x.servers = append(x.servers, indexedServer{name: e.Server, startIndex: i})
		}
		x.servers[len(x.servers)-1].endIndex = i + 1
	}
	for i := range fields {
		fields[i][summaryField] = append(fields[i][summaryField], x.findCompoundParts(entries[i].Server+" "+entries[i].Name)...)
		for f, terms := range fields[i] {
			weight := fieldWeights[f] / (1 - lengthNormalization[f] + lengthNormalization[f]*float32(len(terms))/max(averageLengths[f], 1))
			for _, t := range terms {
				if len(t.postings) == 0 || t.postings[len(t.postings)-1].toolIndex != int32(i) {
					t.postings = append(t.postings, posting{toolIndex: int32(i)})
				}
				t.postings[len(t.postings)-1].weight += weight
			}
		}
	}
	for _, t := range x.terms {
		t.idf = x.computeIDF(x.estimateDocumentFrequency(t))
		for i, p := range t.postings {
			t.postings[i].weight = p.weight / (saturation + p.weight)
		}
	}
	for i := range x.servers {
		x.initServer(&x.servers[i])
	}
	for text, term := range b.stems {
		x.words = append(x.words, indexedWord{text, []rune(text), term})
	}
	slices.SortFunc(x.words, func(a, b indexedWord) int { return strings.Compare(a.text, b.text) })
	return x
}

// findCompoundParts returns the terms of the compound words in name, such as work and log for worklog.
func (x *Index) findCompoundParts(name string) (parts []*term) {
	forEachWord(name, func(word string) {
		if head, tail := x.splitCompound(word); head != "" {
			parts = append(parts, x.terms[head], x.terms[tail])
		}
	})
	return parts
}

// initServer sets the size weight and aliases of s. The first word of the server's name is an alias if the tools of
// other servers rarely contain it.
func (x *Index) initServer(s *indexedServer) {
	s.sizeWeight = float32(math.Pow(float64(s.endIndex-s.startIndex), -serverSizeExponent))
	s.aliases = []string{fuzzy.Fold(s.name)}
	isFirstWord := true
	forEachWord(s.name, func(word string) {
		if !isFirstWord || word == "mcp" || word == "server" {
			return
		}
		isFirstWord = false
		if t := x.terms[stemWord(word)]; t != nil && len(word) > 2 && len(t.postings) <= 3*(s.endIndex-s.startIndex) {
			s.aliases = append(s.aliases, word)
		}
	})
}

// estimateDocumentFrequency returns a weighted geometric mean of the numbers of tools and of servers that contain t,
// because a server repeats its subject in every tool. The weight of the server count grows with the number of servers.
func (x *Index) estimateDocumentFrequency(t *term) float64 {
	serverCount := 0
	for i, p := range t.postings {
		if i == 0 || x.tools[p.toolIndex].Server != x.tools[t.postings[i-1].toolIndex].Server {
			serverCount++
		}
	}
	serverExponent := float64(len(x.servers)) / float64(len(x.servers)+serverCountMidpoint)
	return math.Pow(float64(serverCount), serverExponent) * math.Pow(float64(len(t.postings)), 1-serverExponent)
}

// computeIDF returns the BM25 inverse document frequency of a term.
func (x *Index) computeIDF(documentFrequency float64) float32 {
	return float32(math.Log(1 + (float64(len(x.tools))-documentFrequency+0.5)/(documentFrequency+0.5)))
}

type indexBuilder struct {
	*Index
	stems map[string]string
}

// internTerms returns the terms and known phrases in text, without stop words, and adds new ones to the index.
func (b *indexBuilder) internTerms(text string) []*term {
	var terms []*term
	add := func(name string) {
		if b.terms[name] == nil {
			b.terms[name] = &term{}
		}
		terms = append(terms, b.terms[name])
	}
	phrases := loadVocabulary()
	previous := ""
	forEachWord(text, func(word string) {
		stemmed, known := b.stems[word]
		if !known {
			stemmed = stemWord(word)
			b.stems[word] = stemmed
		}
		if !isStopWord(word) {
			add(stemmed)
		}
		if phrases[previous+" "+stemmed] != nil {
			add(previous + " " + stemmed)
		}
		previous = stemmed
	})
	return terms
}

// extractFields returns the text of each indexed field of e. The parameter fields are collected from its input schema.
func extractFields(e *catalog.Entry) [fieldCount]string {
	var names, docs strings.Builder
	resolver := schemaref.NewResolver(e.InputSchema, nil)
	visited := map[*byte]bool{} // each definition is indexed once, however many references it has
	var collect func(schema []byte, depth int)
	collect = func(schema []byte, depth int) {
		if depth > 4 || names.Len() > maxFieldBytes {
			return
		}
		for keyword, value := range rawjson.Members(schema) {
			switch string(keyword) {
			case "description":
				docs.WriteString(rawjson.Text(value) + "\n")
			case "$ref":
				target := resolver.ResolvePointer(rawjson.Text(value))
				if len(target) > 0 && !visited[&target[0]] {
					visited[&target[0]] = true
					collect(target, depth)
				}
			case "items":
				collect(value, depth+1)
			case "enum", "anyOf", "oneOf", "allOf":
				for element := range rawjson.Elements(value) {
					if element[0] == '"' {
						names.WriteString(rawjson.Text(element) + "\n")
					}
					collect(element, depth+1)
				}
			case "properties":
				for name, property := range rawjson.Members(value) {
					names.WriteString(string(name) + "\n")
					collect(property, depth+2)
				}
			}
		}
	}
	collect(e.InputSchema, 0)
	name := e.Name
	summary := e.Title + "\n" + e.Summary(200)
	if e.Endpoint != "" {
		name, summary = describeOperation(e)
	}
	return [...]string{e.Server, name, summary, e.Description, names.String(), docs.String()}
}
