package catalog

import (
	"slices"
	"strings"
	"sync"

	"github.com/codemode/codemode/internal/fuzzy"
)

// maxSummaryLength bounds the bytes of a description that InferEffect reads.
const maxSummaryLength = 300

// A wordClass says what a word in a name or a description shows about the effect.
type wordClass int

const (
	otherWord        wordClass = iota
	readVerb                   // get
	readVerbOrNoun             // list, which also names the object in list_clear
	readNoun                   // status, which stands for "get status" in a name without a verb
	addVerb                    // create
	changeVerb                 // delete
	changeVerbOrNoun           // commit, which is only the object in get_commit
	conjunction                // and
	languageName               // sql: the input is a program, so its effect is not the tool's
	fillerWord                 // this, in "This tool lists"
)

var getWordClasses = sync.OnceValue(func() map[string]wordClass {
	classes := map[string]wordClass{}
	for class, words := range map[wordClass]string{
		readVerb: `get fetch retrieve find lookup describe inspect explain analyze analyse compare calculate compute estimate
			summarize summarise validate verify discover recommend suggest enumerate obtain identify detect peek whoami exists ls
			grep scrape parse diagnose troubleshoot rank rerank classify predict measure wait watch`,
		readVerbOrNoun: `read list search show view count check query preview browse display look return provide`,
		readNoun: `info information status stats statistics metrics logs log details detail history diff schema help version docs
			documentation overview summary usage health metadata tree screenshot reader viewer`,
		addVerb: `create add append`,
		changeVerb: `delete del remove rm drop destroy purge erase wipe clear reset truncate kill terminate cancel revoke modify replace
			write overwrite rename upsert execute exec eval evaluate apply uninstall restart reboot shutdown revert restore prune disable
			enable send submit publish unpublish approve reject dismiss manage mutate alter unset unlink unassign unsubscribe detach
			flush evict expire rotate rebuild reindex consume pop dequeue acknowledge ack invoke deactivate activate suspend fix repair
			discard forget buy sell withdraw insert save mark assign toggle increment decrement acquire protect encrypt`,
		changeVerbOrNoun: `update edit set put patch post move merge run deploy install sync import push commit checkout rollback archive
			close open start stop pause resume pay transfer refund charge trigger upload download export copy change release build scale
			lock unlock click press type fill drag navigate call rebase migrate upgrade switch schedule share grant ban block reply trash
			claim store order book`,
		conjunction:  `and or then also`,
		languageName: `sql cypher graphql gremlin sparql statement statements mutation shell bash command script`,
		fillerWord:   `this the a an tool use used to it will can function allows you lets let that for quickly api endpoint`,
	} {
		for word := range strings.FieldsSeq(words) {
			classes[word] = class
		}
	}
	return classes
})

// InferEffect returns the effect of a tool that declares none. It is ReadOnly or Additive only if the name, or else the first
// verb of the description, shows that and nothing contradicts it. A doubtful or mixed name is Destructive.
func InferEffect(name, description string) (Effect, EffectOrigin) {
	nameWords := splitLowerCase(name)
	// A comma joins actions as "and" does, in "List, create or close tabs".
	summary := splitLowerCase(strings.ReplaceAll(cutFirstSentence(description), ",", " and "))
	nameEffect := inferFromName(nameWords)
	summaryEffect := inferFromSummary(summary)
	// A query in a database language can also write.
	isQuery := slices.Contains(nameWords, "query") && !hasOtherReadVerb(nameWords)
	summaryLimitsQuery := summaryEffect == ReadOnly && !hasLanguageName(summary) || strings.Contains(strings.Join(summary, " "), "read only")
	switch {
	case nameEffect == Destructive:
		return Destructive, Inferred
	case isQuery && !summaryLimitsQuery:
		return Destructive, Defaulted
	case nameEffect != "" && contradictsName(summary, nameEffect):
		return Destructive, Inferred
	case nameEffect != "":
		return nameEffect, Inferred
	case hasLanguageName(nameWords):
		return Destructive, Defaulted
	case summaryEffect != "":
		return summaryEffect, Inferred
	case getWordClasses()[lastOrEmpty(nameWords)] == readNoun:
		return ReadOnly, Inferred
	}
	return Destructive, Defaulted
}

// inferFromName returns "" if words has no known verb. The first verb decides; the words before it name a product or an object.
func inferFromName(words []string) Effect {
	classes := getWordClasses()
	var effect Effect
	var deciding wordClass
	for i, word := range words {
		class := classes[word]
		followsConjunction := i > 0 && classes[words[i-1]] == conjunction
		isRead := class == readVerb || class == readVerbOrNoun
		switch {
		case class == changeVerb:
			return Destructive
		case class == changeVerbOrNoun && (effect == "" || deciding == readVerbOrNoun && i == len(words)-1 && i <= 2):
			return Destructive
		case followsConjunction && effect != "" && !isRead && class != addVerb && class != readNoun && !strings.HasSuffix(word, "s"):
			return Destructive // a second action, as in find_and_modify
		case class == addVerb && effect != Additive:
			effect = Additive
			deciding = class
		case isRead && effect == "":
			effect = ReadOnly
			deciding = class
		}
	}
	return effect
}

// inferFromSummary returns the effect of the verb that the first sentence of a description starts with, or "" if there is none.
func inferFromSummary(words []string) Effect {
	var effect Effect
	switch classifyLeadingVerb(words) {
	case readVerb, readVerbOrNoun:
		effect = ReadOnly
	case addVerb:
		effect = Additive
	case changeVerb, changeVerbOrNoun:
		return Destructive
	default:
		return ""
	}
	if contradictsName(words, effect) {
		return Destructive
	}
	return effect
}

// contradictsName reports whether a first sentence names a stronger action than effect, as "Create or overwrite a file" does.
func contradictsName(words []string, effect Effect) bool {
	for i, word := range words {
		startsClause := i == 0 || getWordClasses()[words[i-1]] == conjunction
		if !startsClause {
			continue
		}
		// "Execute a search" and "Insert a row" only restate a name that reads or adds.
		restates := i == 0 && slices.Contains([]string{"execute", "evaluate", "invoke", "insert", "send", "submit", "save"}, strings.TrimSuffix(word, "s"))
		class := classifyVerb(word)
		changes := class == changeVerb && !restates || slices.Contains([]string{"update", "edit", "move"}, word)
		if changes || effect == ReadOnly && class == addVerb {
			return true
		}
	}
	return false
}

func classifyLeadingVerb(words []string) wordClass {
	// The first word of "Weather tool for retrieving" only names the product.
	if len(words) > 1 && words[1] == "tool" {
		words = words[1:]
	}
	for _, word := range words {
		if getWordClasses()[word] != fillerWord {
			return classifyVerb(word)
		}
	}
	return otherWord
}

// classifyVerb also knows the third person and the gerund, as in "lists", "queries" and "retrieving".
func classifyVerb(word string) wordClass {
	classes := getWordClasses()
	for _, form := range []string{word, strings.TrimSuffix(word, "s"), strings.TrimSuffix(word, "es"), strings.TrimSuffix(word, "ies") + "y",
		strings.TrimSuffix(word, "ing"), strings.TrimSuffix(word, "ing") + "e"} {
		if class := classes[form]; class != otherWord {
			return class
		}
	}
	return otherWord
}

func hasLanguageName(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return getWordClasses()[word] == languageName })
}

// hasOtherReadVerb reports whether words has a verb that reads, apart from "query".
func hasOtherReadVerb(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		class := getWordClasses()[word]
		return word != "query" && (class == readVerb || class == readVerbOrNoun)
	})
}

func cutFirstSentence(description string) string {
	description = strings.TrimSpace(description)
	description = description[:min(len(description), maxSummaryLength)]
	description, _, _ = strings.Cut(description, "\n")
	description, _, _ = strings.Cut(description, ". ")
	return description
}

func splitLowerCase(text string) []string {
	words := slices.Collect(fuzzy.Words(text))
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

func lastOrEmpty(words []string) string {
	if len(words) == 0 {
		return ""
	}
	return words[len(words)-1]
}
