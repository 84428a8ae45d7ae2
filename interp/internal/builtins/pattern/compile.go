// Package pattern matches regular expressions directly on the code units of a string.
//
// goja's matcher, regexp2, needs a copy of the whole string as runes for each call, and that copy and its bookkeeping
// are most of the cost of a match. compile.go compiles regexp2's syntax tree to instructions, so that both matchers
// parse a pattern identically. match.go executes the instructions by backtracking.
package pattern

import (
	"math"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2/syntax"
)

// A Program is a compiled pattern. It is immutable, so runtimes can share it.
type Program struct {
	GroupCount int      // includes group 0, the whole match
	GroupNames []string // by group number, "" for an unnamed group; nil if all are unnamed

	code          []instruction
	simpleRepeat  *instruction // see detectSimpleRepeat
	registerCount int          // the start and end of each group, then loop counters and saved positions
	unicode       bool         // a surrogate pair is one character
	anchored      bool         // it matches only at the start of the text

	// A non-empty match starts with a character in firstASCII or, if firstNonASCII is set, with a non-ASCII character.
	firstASCII                [utf8.RuneSelf]bool
	firstNonASCII, mayBeEmpty bool
}

type opcode uint8

const (
	opMatch              opcode = iota
	opChar                      // one character in set
	opLiteral                   // the characters of text
	opGreedy                    // min to max characters in set, as many as possible
	opPossessive                // like opGreedy, without backtracking
	opLazy                      // min to max characters in set, as few as possible
	opSplit                     // continue; on failure, resume at target
	opJump                      // go to target
	opSavePosition              // save the position in register
	opCapture                   // set group to the range from the position in register to the current position
	opResetCapture              // mark group as unmatched
	opBackReference             // the text that group matched
	opLoopStart                 // set the iteration count in register to 0
	opLoop                      // try another iteration first, then target
	opLazyLoop                  // try target first, then another iteration
	opLoopEnd                   // increment the iteration count and jump to target
	opAtomic                    // match the following instructions up to opMatch, discard their choice points, and jump to target
	opLookaround                // like opAtomic, without consuming input
	opNegativeLookaround        // like opLookaround, but succeeds only if the subpattern fails
	opStart
	opEnd
	opLineStart
	opLineEnd
	opBoundary
	opNotBoundary
	opAdvanceStart // if this attempt fails, skip all start positions up to the current position
	opFail
)

type instruction struct {
	op                      opcode
	backward                bool // inside a lookbehind
	mayBeEmpty              bool // the loop body can match the empty string
	options                 syntax.RegexOptions
	set                     *charSet
	text                    []uint16
	min, max                int
	target, register, group int
}

const unbounded = math.MaxInt32

type charSet struct {
	ascii            [utf8.RuneSelf]bool
	containsNonASCII func(rune) bool // nil if the set has only ASCII
}

// Compile returns nil if source is invalid or uses unsupported syntax, such as constructs that only regexp2 accepts.
func Compile(source string, options syntax.RegexOptions) *Program {
	tree, err := syntax.Parse(source, syntax.ParseOptions{RegexOptions: options})
	if err != nil || len(tree.Caps) != tree.Captop {
		return nil
	}
	p := &Program{GroupCount: tree.Captop, registerCount: 2 * tree.Captop, unicode: options&syntax.Unicode != 0}
	for _, name := range tree.Caplist {
		if name != "" {
			p.GroupNames = tree.Caplist
		}
	}
	c := compiler{Program: p, sets: map[*syntax.RegexNode]*charSet{}}
	root := tree.Root.Children[0] // inside the capture of the whole match
	c.compileNode(root)
	c.emit(instruction{op: opMatch})
	if c.unsupported {
		return nil
	}
	p.anchored = p.code[0].op == opStart
	p.mayBeEmpty = c.addFirstChars(root)
	p.simpleRepeat = p.detectSimpleRepeat()
	return p
}

type compiler struct {
	*Program
	sets        map[*syntax.RegexNode]*charSet
	unsupported bool
}

func (c *compiler) emit(in instruction) int {
	c.code = append(c.code, in)
	return len(c.code) - 1
}

// patchTarget sets the target of the instruction at index from to the next instruction to be emitted.
func (c *compiler) patchTarget(from int) { c.code[from].target = len(c.code) }

func (c *compiler) newRegister() int {
	c.registerCount++
	return c.registerCount - 1
}

func (c *compiler) compileNode(n *syntax.RegexNode) {
	in := instruction{op: opcodeForNode(n.T), backward: n.Options&syntax.RightToLeft != 0, options: n.Options}
	switch in.op {
	case opMatch:
		c.compileCompound(n)
	case opChar, opGreedy, opPossessive, opLazy:
		in.set = newCharSet(n)
		in.min = n.M
		in.max = n.N
		c.sets[n] = in.set
		c.emit(in)
	case opLiteral:
		for _, r := range n.Str {
			if utf16.IsSurrogate(r) && c.unicode { // it must not match half of a pair
				c.unsupported = true
			} else if r > math.MaxUint16 {
				in.text = utf16.AppendRune(in.text, r)
			} else {
				in.text = append(in.text, uint16(r))
			}
		}
		c.emit(in)
	case opAtomic, opLookaround, opNegativeLookaround:
		start := c.emit(in)
		c.compileNode(n.Children[0])
		c.emit(instruction{op: opMatch})
		c.patchTarget(start)
	default:
		in.group = n.M
		c.emit(in)
	}
}

// opcodeForNode returns the opcode for a node type, or opMatch if the node compiles to several instructions.
func opcodeForNode(t syntax.NodeType) opcode {
	switch t {
	case syntax.NtOne, syntax.NtNotone, syntax.NtSet:
		return opChar
	case syntax.NtOneloop, syntax.NtNotoneloop, syntax.NtSetloop:
		return opGreedy
	case syntax.NtOneloopatomic, syntax.NtNotoneloopatomic, syntax.NtSetloopatomic:
		return opPossessive
	case syntax.NtOnelazy, syntax.NtNotonelazy, syntax.NtSetlazy:
		return opLazy
	case syntax.NtMulti:
		return opLiteral
	case syntax.NtResetCapture:
		return opResetCapture
	case syntax.NtRef:
		return opBackReference
	case syntax.NtAtomic:
		return opAtomic
	case syntax.NtPosLook:
		return opLookaround
	case syntax.NtNegLook:
		return opNegativeLookaround
	case syntax.NtBeginning:
		return opStart
	case syntax.NtEnd, syntax.NtEndZ:
		return opEnd
	case syntax.NtBol:
		return opLineStart
	case syntax.NtEol:
		return opLineEnd
	case syntax.NtECMABoundary:
		return opBoundary
	case syntax.NtNonECMABoundary:
		return opNotBoundary
	case syntax.NtUpdateBumpalong:
		return opAdvanceStart
	case syntax.NtNothing:
		return opFail
	}
	return opMatch
}

func (c *compiler) compileCompound(n *syntax.RegexNode) {
	switch n.T {
	case syntax.NtEmpty, syntax.NtGroup, syntax.NtConcatenate:
		for _, child := range n.Children {
			c.compileNode(child)
		}
	case syntax.NtAlternate:
		var exits []int
		last := len(n.Children) - 1
		for _, child := range n.Children[:last] {
			fork := c.emit(instruction{op: opSplit})
			c.compileNode(child)
			exits = append(exits, c.emit(instruction{op: opJump}))
			c.patchTarget(fork)
		}
		c.compileNode(n.Children[last])
		for _, exit := range exits {
			c.patchTarget(exit)
		}
	case syntax.NtCapture:
		c.unsupported = c.unsupported || n.N != -1 // a balancing group
		mark := c.newRegister()
		c.emit(instruction{op: opSavePosition, register: mark})
		c.compileNode(n.Children[0])
		c.emit(instruction{op: opCapture, register: mark, group: n.M})
	case syntax.NtLoop, syntax.NtLazyloop:
		c.compileLoop(n)
	default:
		c.unsupported = true
	}
}

func (c *compiler) compileLoop(n *syntax.RegexNode) {
	in := instruction{op: opLoop, min: n.M, max: n.N, register: c.newRegister(), mayBeEmpty: n.Children[0].ComputeMinLength() == 0}
	if n.T == syntax.NtLazyloop {
		in.op = opLazyLoop
	}
	c.emit(instruction{op: opLoopStart, register: in.register})
	head := c.emit(in)
	if in.mayBeEmpty {
		c.emit(instruction{op: opSavePosition, register: c.newRegister()}) // the start position of the iteration, in the register after the count
	}
	c.compileNode(n.Children[0])
	in.op = opLoopEnd
	in.target = head
	c.emit(in)
	c.patchTarget(head)
}

func newCharSet(n *syntax.RegexNode) *charSet {
	set := &charSet{}
	char := n.Ch
	switch {
	case n.IsSetFamily():
		set.containsNonASCII = n.Set.Contains
	case n.IsNotoneFamily():
		set.containsNonASCII = func(r rune) bool { return r != char }
	case char >= utf8.RuneSelf:
		set.containsNonASCII = func(r rune) bool { return r == char }
	default:
		set.ascii[char] = true
		return set
	}
	for r := range set.ascii {
		set.ascii[r] = set.containsNonASCII(rune(r))
	}
	return set
}

// addFirstChars adds the possible first characters of n to the program, and reports whether n can match the empty string.
func (c *compiler) addFirstChars(n *syntax.RegexNode) (mayBeEmpty bool) {
	if set := c.sets[n]; set != nil {
		for r, in := range set.ascii {
			c.firstASCII[r] = c.firstASCII[r] || in
		}
		c.firstNonASCII = c.firstNonASCII || set.containsNonASCII != nil
		return opcodeForNode(n.T) != opChar && n.M == 0
	}
	switch n.T {
	case syntax.NtMulti:
		if n.Str[0] < utf8.RuneSelf {
			c.firstASCII[n.Str[0]] = true
		} else {
			c.firstNonASCII = true
		}
		return false
	case syntax.NtRef:
		for r := range c.firstASCII {
			c.firstASCII[r] = true
		}
		c.firstNonASCII = true
	case syntax.NtAlternate:
		for _, child := range n.Children {
			childMayBeEmpty := c.addFirstChars(child)
			mayBeEmpty = mayBeEmpty || childMayBeEmpty
		}
		return mayBeEmpty
	case syntax.NtLoop, syntax.NtLazyloop:
		bodyMayBeEmpty := c.addFirstChars(n.Children[0])
		return bodyMayBeEmpty || n.M == 0
	case syntax.NtConcatenate, syntax.NtGroup, syntax.NtCapture, syntax.NtAtomic:
		for _, child := range n.Children {
			childMayBeEmpty := c.addFirstChars(child)
			if !childMayBeEmpty {
				return false
			}
		}
	}
	return true
}
