package yamlvalue

import (
	"errors"
	"io"
	"iter"
	"strings"

	"go.yaml.in/yaml/v4"
)

// The library parses a whole document into nodes, which take about 30 times the size of the text, and it has no streaming API.
// So a large block collection is divided between its entries, and each chunk is parsed and converted separately.
// A wrong division, such as one inside a quoted scalar, makes the chunk before it invalid. The text is then parsed as a whole.

// defaultChunkBytes is the default of Reader.ChunkBytes.
const defaultChunkBytes = 256 << 10

// maxChunkedDepth limits how deep large collections are divided, because each level scans its text again.
const maxChunkedDepth = 8

// errNotDivisible means that a text must be parsed as a whole.
var errNotDivisible = errors.New("the text cannot be divided into chunks")

// readInChunks converts text if it is one document with a block collection that can be divided.
func (c *converter[T]) readInChunks(text string) (value T, _ error) {
	start := 0
	if offset, line := findFirstContentLine(text); strings.TrimRight(line, " \r\n") == "---" {
		start = offset + len(line)
	}
	c.lineOffset = strings.Count(text[:start], "\n")
	text = text[start:]
	for _, marker := range []string{"---", "...", "%"} {
		if strings.HasPrefix(text, marker) || strings.Contains(text, "\n"+marker) {
			return value, errNotDivisible
		}
	}
	return c.readCollection(text, 0, 0)
}

// readCollection converts the block collection in text, which must be indented by at least minIndent. It advances c.lineOffset.
func (c *converter[T]) readCollection(text string, minIndent, depth int) (value T, err error) {
	_, firstLine := findFirstContentLine(text)
	indent := measureIndent(firstLine)
	if firstLine == "" || indent < minIndent {
		return value, errNotDivisible
	}
	for line := range strings.Lines(text) {
		if isContentLine(line) && (measureIndent(line) < indent || line[indent] == ':') { // it may belong to an outer collection
			return value, errNotDivisible
		}
	}
	kind := yaml.MappingNode
	if startsWithIndicator(firstLine[indent:], '-') {
		kind = yaml.SequenceNode
	}
	var entries mapping[T] // a sequence uses only its values
	for chunk, isLargeEntry := range splitEntries(text, indent, kind, c.ChunkBytes) {
		offset, line := findFirstContentLine(chunk)
		if isLargeEntry && kind == yaml.MappingNode && depth < maxChunkedDepth && strings.HasSuffix(strings.TrimRight(line, " \r\n"), ":") {
			err = c.addLargeEntry(&entries, chunk[:offset+len(line)], chunk[offset+len(line):], indent, depth)
		} else {
			err = c.addChunk(&entries, chunk, kind, depth)
		}
		if err != nil {
			return value, err
		}
	}
	if kind == yaml.SequenceNode {
		return c.Builder.NewArray(entries.values), nil
	}
	return c.Builder.NewObject(entries.keys, entries.values), nil
}

// addLargeEntry adds an entry of a mapping, and divides its value.
func (c *converter[T]) addLargeEntry(entries *mapping[T], keyText, valueText string, indent, depth int) error {
	root, err := c.parseChunk(keyText, yaml.MappingNode)
	if err != nil {
		return err
	}
	if len(root.Content) != 2 || root.Content[0].Tag == "!!merge" || !isEmptyNode(root.Content[1]) {
		return errNotDivisible
	}
	index, err := c.addKey(entries, root.Content[0], depth)
	if err != nil {
		return err
	}
	c.lineOffset += strings.Count(keyText, "\n")
	entries.values[index], err = c.readCollection(valueText, indent, depth+1)
	return err
}

// addChunk adds a run of entries of a collection.
func (c *converter[T]) addChunk(entries *mapping[T], chunk string, kind yaml.Kind, depth int) error {
	root, err := c.parseChunk(chunk, kind)
	switch {
	case err != nil:
	case kind == yaml.MappingNode:
		err = c.addEntries(entries, root, depth)
	default:
		entries.values, err = c.appendElements(entries.values, root, depth)
	}
	c.lineOffset += strings.Count(chunk, "\n")
	return err
}

// parseChunk returns the block collection of the given kind in chunk. An error that the division may have caused is errNotDivisible.
func (c *converter[T]) parseChunk(chunk string, kind yaml.Kind) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(chunk))
	var document, surplus yaml.Node
	err := decoder.Decode(&document)
	if failure, ok := errors.AsType[*yaml.LoadError](err); ok && failure.Stage != yaml.ComposerStage && failure.Mark.Line <= strings.Count(chunk, "\n") {
		return nil, c.convertLoadError(chunk, err) // not at the end of the chunk, and not an alias of an anchor in another chunk
	}
	if err != nil {
		return nil, errNotDivisible
	}
	root := document.Content[0]
	err = decoder.Decode(&surplus)
	if !errors.Is(err, io.EOF) || root.Kind != kind || root.Style != 0 || root.Anchor != "" {
		return nil, errNotDivisible
	}
	return root, nil
}

// splitEntries divides text before entries of the collection at indent. It yields runs of entries of about chunkBytes,
// and alone each entry that is larger.
func splitEntries(text string, indent int, kind yaml.Kind, chunkBytes int) iter.Seq2[string, bool] {
	return func(yield func(chunk string, isLargeEntry bool) bool) {
		chunkStart := 0
		for entryStart := 0; entryStart < len(text); {
			entryEnd := findEntryEnd(text, entryStart, indent, kind)
			isLargeEntry := entryEnd-entryStart > chunkBytes
			if isLargeEntry && chunkStart < entryStart {
				proceed := yield(text[chunkStart:entryStart], false)
				if !proceed {
					return
				}
				chunkStart = entryStart
			}
			if entryEnd-chunkStart > chunkBytes || entryEnd == len(text) {
				proceed := yield(text[chunkStart:entryEnd], isLargeEntry)
				if !proceed {
					return
				}
				chunkStart = entryEnd
			}
			entryStart = entryEnd
		}
	}
}

// findEntryEnd returns the offset of the line that starts the entry after the one at start, or the length of text.
func findEntryEnd(text string, start, indent int, kind yaml.Kind) int {
	offset, firstLine := findFirstContentLine(text[start:])
	offset += start + len(firstLine)
	for line := range strings.Lines(text[offset:]) {
		if measureIndent(line) == indent && isContentLine(line) {
			content := line[indent:]
			if startsWithIndicator(content, '-') == (kind == yaml.SequenceNode) && content[0] != '\t' {
				break
			}
		}
		offset += len(line)
	}
	return offset
}

// findFirstContentLine returns the first line that is neither blank nor a comment, and its offset. The line is "" if there is none.
func findFirstContentLine(text string) (offset int, line string) {
	for line := range strings.Lines(text) {
		if isContentLine(line) {
			return offset, line
		}
		offset += len(line)
	}
	return offset, ""
}

func isContentLine(line string) bool {
	content := strings.TrimLeft(line, " \t\r\n")
	return content != "" && content[0] != '#'
}

func measureIndent(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

func startsWithIndicator(text string, indicator byte) bool {
	return text[0] == indicator && (len(text) == 1 || text[1] <= ' ')
}
