package pattern

import (
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2/syntax"
)

// A CodeUnit is a byte of an ASCII string or a UTF-16 code unit of any other string.
type CodeUnit interface{ uint8 | uint16 }

// A Matcher holds reusable buffers for matching. It is not safe for concurrent use. The zero value is ready to use.
type Matcher[U CodeUnit] struct {
	program     *Program
	text        []U
	registers   []int
	stack       []backtrackFrame
	skipTo      int
	simpleMatch [2]int // what findSimpleRepeat returns
}

// A backtrackFrame is a choice point or, if pc is negative, an undo record: pos is then the previous value of register ^pc.
type backtrackFrame struct{ pc, pos, repeatState int32 }

// resumeAtPC is the repeatState of a frame that resumes at its pc. Any other value is the state of the repeat instruction at pc.
const resumeAtPC = -1

// Find returns the start and end index of each group in the first match that starts at or after from, or exactly at from
// if sticky is set. An unmatched group has -1 for both. The result is nil if there is no match, and is valid until the next call.
func (m *Matcher[U]) Find(p *Program, text []U, from int, sticky bool) []int {
	if p.simpleRepeat != nil && !sticky {
		return m.findSimpleRepeat(p.simpleRepeat, text, from)
	}
	m.program = p
	m.text = text
	m.stack = m.stack[:0]
	m.registers = slices.Grow(m.registers[:0], p.registerCount)[:p.registerCount]
	for i := range m.registers {
		m.registers[i] = -1
	}
	if m.splitsSurrogatePair(from) {
		from--
	}
	singleAttempt := sticky || p.anchored
	for start := from; start <= len(text); start++ {
		if !singleAttempt && !p.mayBeEmpty {
			for start < len(text) && !p.mayBeginWith(uint16(text[start])) {
				start++
			}
		}
		if m.splitsSurrogatePair(start) {
			continue
		}
		m.skipTo = start
		end := m.execute(0, start)
		if end >= 0 {
			m.registers[0] = start
			m.registers[1] = end
			return m.registers[:2*p.GroupCount]
		}
		if singleAttempt {
			break
		}
		start = m.skipTo
	}
	return nil
}

// detectSimpleRepeat returns the only instruction of a pattern such as \s+ or \w+, or nil for any other pattern.
// Most patterns for separators and words have this form.
func (p *Program) detectSimpleRepeat() *instruction {
	if in := &p.code[0]; len(p.code) == 2 && (in.op == opGreedy || in.op == opPossessive) && in.min == 1 && !p.unicode && !p.anchored && p.GroupCount == 1 {
		return in
	}
	return nil
}

func (m *Matcher[U]) findSimpleRepeat(repeat *instruction, text []U, start int) []int {
	set := repeat.set
	contains := func(unit U) bool {
		if unit < utf8.RuneSelf {
			return set.ascii[unit]
		}
		return set.containsNonASCII != nil && set.containsNonASCII(rune(unit))
	}
	for start < len(text) && !contains(text[start]) {
		start++
	}
	if start >= len(text) {
		return nil
	}
	end := start + 1
	for end < len(text) && end-start < repeat.max && contains(text[end]) {
		end++
	}
	m.simpleMatch[0] = start
	m.simpleMatch[1] = end
	return m.simpleMatch[:]
}

func (p *Program) mayBeginWith(unit uint16) bool {
	if unit < utf8.RuneSelf {
		return p.firstASCII[unit]
	}
	return p.firstNonASCII
}

// execute runs the instructions from pc up to opMatch, and returns the end position.
// On failure it restores the registers and returns -1.
func (m *Matcher[U]) execute(pc, pos int) int {
	code := m.program.code
	base := len(m.stack)
	for {
		in := &code[pc]
		ok := true
		pc++
		switch in.op {
		case opMatch:
			return pos
		case opChar:
			pos, ok = m.matchChar(in, pos)
		case opLiteral:
			pos, ok = m.matchLiteral(in, pos)
		case opGreedy, opPossessive, opLazy:
			pos, ok = m.matchRepeat(in, pc-1, pos)
		case opSplit:
			m.pushFrame(in.target, pos, resumeAtPC)
		case opJump:
			pc = in.target
		case opSavePosition:
			m.setRegister(in.register, pos)
		case opCapture:
			mark := m.registers[in.register]
			m.setRegister(2*in.group, min(mark, pos))
			m.setRegister(2*in.group+1, max(mark, pos))
		case opResetCapture:
			m.setRegister(2*in.group, -1)
			m.setRegister(2*in.group+1, -1)
		case opBackReference:
			pos, ok = m.matchBackReference(in, pos)
		case opLoopStart:
			m.setRegister(in.register, 0)
		case opLoop, opLazyLoop:
			switch iterations := m.registers[in.register]; {
			case iterations < in.min:
			case iterations >= in.max:
				pc = in.target
			case in.op == opLoop:
				m.pushFrame(in.target, pos, resumeAtPC)
			default:
				m.pushFrame(pc, pos, resumeAtPC)
				pc = in.target
			}
		case opLoopEnd:
			iterations := m.registers[in.register]
			ok = iterations < in.min || !in.mayBeEmpty || pos != m.registers[in.register+1] // an optional iteration must consume input
			if iterations < in.min || in.max != unbounded {
				m.setRegister(in.register, iterations+1)
			}
			pc = in.target
		case opAtomic, opLookaround, opNegativeLookaround:
			stackSize := len(m.stack)
			end := m.execute(pc, pos)
			undoFrames := slices.DeleteFunc(m.stack[stackSize:], func(f backtrackFrame) bool { return f.pc >= 0 })
			m.stack = m.stack[:stackSize+len(undoFrames)]
			if in.op == opAtomic {
				pos = end
			}
			pc = in.target
			ok = (end >= 0) == (in.op != opNegativeLookaround)
		case opStart:
			ok = pos == 0
		case opEnd:
			ok = pos == len(m.text)
		case opLineStart:
			ok = pos == 0 || syntax.IsECMALineTerminator(rune(m.text[pos-1]))
		case opLineEnd:
			ok = pos == len(m.text) || syntax.IsECMALineTerminator(rune(m.text[pos]))
		case opBoundary, opNotBoundary:
			ok = (m.isWordChar(in, pos-1) != m.isWordChar(in, pos)) == (in.op == opBoundary)
		case opAdvanceStart:
			m.skipTo = max(m.skipTo, pos)
		case opFail:
			ok = false
		}
		if !ok {
			pc, pos = m.backtrack(base)
			if pc < 0 {
				return -1
			}
		}
	}
}

// backtrack pops frames down to the last choice point above stack index base, and returns where to resume. pc is -1 if there is none.
func (m *Matcher[U]) backtrack(base int) (pc, pos int) {
	for len(m.stack) > base {
		f := m.stack[len(m.stack)-1]
		m.stack = m.stack[:len(m.stack)-1]
		pc := int(f.pc)
		pos := int(f.pos)
		repeatState := int(f.repeatState)
		if pc < 0 {
			m.registers[^pc] = pos
			continue
		}
		if repeatState == resumeAtPC {
			return pc, pos
		}
		in := &m.program.code[pc]
		if in.op == opGreedy { // release one character; repeatState is the end position of the minimum count
			_, pos = m.readChar(pos, !in.backward)
			if pos != repeatState {
				m.pushFrame(pc, pos, repeatState)
			}
			return pc + 1, pos
		}
		if pos, ok := m.matchChar(in, pos); ok { // lazy: consume one more character; repeatState is the count so far
			if repeatState+1 < in.max {
				m.pushFrame(pc, pos, repeatState+1)
			}
			return pc + 1, pos
		}
	}
	return -1, 0
}

func (m *Matcher[U]) pushFrame(pc, pos, repeatState int) {
	m.stack = append(m.stack, backtrackFrame{int32(pc), int32(pos), int32(repeatState)})
}

func (m *Matcher[U]) setRegister(register, value int) {
	if previous := m.registers[register]; previous != value {
		m.pushFrame(^register, previous, 0)
		m.registers[register] = value
	}
}

func (m *Matcher[U]) matchRepeat(in *instruction, pc, pos int) (int, bool) {
	pos, count := m.matchChars(in, pos, in.min)
	if count < in.min || in.min == in.max {
		return pos, count == in.min
	}
	if in.op == opLazy {
		m.pushFrame(pc, pos, count)
		return pos, true
	}
	end, extraCount := m.matchChars(in, pos, in.max-count)
	if extraCount > 0 && in.op == opGreedy {
		m.pushFrame(pc, end, pos)
	}
	return end, true
}

func (m *Matcher[U]) matchChars(in *instruction, pos, maxCount int) (end, count int) {
	for text := m.text; count < maxCount; count++ {
		if !in.backward && pos < len(text) && text[pos] < utf8.RuneSelf { // inlined fast path for ASCII
			if !in.set.ascii[text[pos]] {
				break
			}
			pos++
		} else if next, ok := m.matchChar(in, pos); ok {
			pos = next
		} else {
			break
		}
	}
	return pos, count
}

func (m *Matcher[U]) matchChar(in *instruction, pos int) (int, bool) {
	r, next := m.readChar(pos, in.backward)
	if r < utf8.RuneSelf {
		return next, r >= 0 && in.set.ascii[r]
	}
	return next, in.set.containsNonASCII != nil && in.set.containsNonASCII(r)
}

func (m *Matcher[U]) matchLiteral(in *instruction, pos int) (int, bool) {
	start := pos
	next := pos + len(in.text)
	if in.backward {
		start = pos - len(in.text)
		next = start
	}
	if next < 0 || next > len(m.text) {
		return pos, false
	}
	for i, unit := range in.text {
		if uint16(m.text[start+i]) != unit {
			return pos, false
		}
	}
	return next, true
}

func (m *Matcher[U]) matchBackReference(in *instruction, pos int) (int, bool) {
	from := m.registers[2*in.group]
	to := m.registers[2*in.group+1]
	if in.backward {
		from, to = to, from
	}
	for from != to {
		var expected, got rune
		expected, from = m.readChar(from, in.backward)
		got, pos = m.readChar(pos, in.backward)
		if got != expected && (got < 0 || in.options&syntax.IgnoreCase == 0 || !syntax.IsCaseEquivalent(got, expected, in.options)) {
			return pos, false
		}
	}
	return pos, true
}

// readChar returns the character after pos, or before it if backward is set, and the new position.
// The character is -1 at either end of the text.
func (m *Matcher[U]) readChar(pos int, backward bool) (rune, int) {
	index := pos
	step := 1
	if backward {
		index = pos - 1
		step = -1
	}
	if index < 0 || index >= len(m.text) {
		return -1, pos
	}
	pos += step
	if m.splitsSurrogatePair(pos) {
		return utf16.DecodeRune(rune(m.text[pos-1]), rune(m.text[pos])), pos + step
	}
	return rune(m.text[index]), pos
}

func (m *Matcher[U]) splitsSurrogatePair(pos int) bool {
	return m.program.unicode && SplitsSurrogatePair(m.text, pos)
}

// SplitsSurrogatePair reports whether pos is between the halves of a surrogate pair.
func SplitsSurrogatePair[U CodeUnit](text []U, pos int) bool {
	return pos > 0 && pos < len(text) && uint16(text[pos])&0xFC00 == 0xDC00 && uint16(text[pos-1])&0xFC00 == 0xD800
}

func (m *Matcher[U]) isWordChar(in *instruction, pos int) bool {
	return pos >= 0 && pos < len(m.text) && syntax.IsECMAWordCharWithOptions(in.options, rune(m.text[pos]))
}
