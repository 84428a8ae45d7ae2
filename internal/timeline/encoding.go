package timeline

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"
)

// An opcode starts each item of the stream. Two unsigned varints follow it, and a third for opCall.
// Journals store the stream, so the values must not change.
type opcode byte

const (
	opCall     opcode = iota + 1 // source, occurrence, hash; starts a turn
	opTimer                      // source, delay; starts a turn
	opElapsed                    // elapsed, 0
	opReading                    // Unix milliseconds, count
	opWrite                      // 0, 0; the script has made a write
	opOverflow                   // 0, 0; the recorder has stopped
)

// WriteMark is the item that the host adds to a stream when the script makes a write.
const WriteMark = string(rune(opWrite)) + "\x00\x00"

var errOverflow = errors.New("the script had too many timers or clock readings between two calls")

func appendItem(stream []byte, op opcode, first, second uint64) []byte {
	stream = binary.AppendUvarint(append(stream, byte(op)), first)
	return binary.AppendUvarint(stream, second)
}

func appendEvent(stream []byte, e event, source int) []byte {
	if e.isTimer {
		return appendItem(stream, opTimer, uint64(source), uint64(e.delay))
	}
	return binary.AppendUvarint(appendItem(stream, opCall, uint64(source), uint64(e.call.occurrence)), e.call.hash)
}

// Encode returns the stream that Decode reads.
func (t Timeline) Encode() (stream []byte) {
	for i, current := range t.turns {
		if i > 0 {
			stream = appendEvent(stream, current.event, 0)
		}
		if current.hasElapsed {
			stream = appendItem(stream, opElapsed, uint64(current.elapsed), 0)
		}
		for _, r := range current.readings {
			stream = appendItem(stream, opReading, uint64(r.unixMillis), uint64(r.count))
		}
		if i+1 == t.strictCount {
			stream = append(stream, WriteMark...)
		}
	}
	return stream
}

// Decode parses a stream. It fails if the stream is malformed, or lacks turns that preceded a write.
func Decode(stream []byte) (Timeline, error) {
	t := Timeline{turns: make([]turn, 1)}
	isMalformed := false
	readNumber := func(maxValue uint64) uint64 {
		number, size := binary.Uvarint(stream)
		isMalformed = isMalformed || size <= 0 || number > maxValue
		stream = stream[max(size, 0):]
		return number
	}
	hasOverflowed := false
	for len(stream) > 0 {
		op := opcode(stream[0])
		stream = stream[1:]
		first := readNumber(math.MaxInt64)
		second := readNumber(math.MaxInt64)
		current := &t.turns[len(t.turns)-1]
		switch op {
		case opCall:
			key := callKey{hash: readNumber(math.MaxUint64), occurrence: int(second)}
			t.turns = append(t.turns, turn{event: event{call: key}, source: int(first)})
		case opTimer:
			t.turns = append(t.turns, turn{event: event{isTimer: true, delay: time.Duration(second)}, source: int(first)})
		case opElapsed:
			current.elapsed = time.Duration(first)
			current.hasElapsed = true
		case opReading:
			current.readings = append(current.readings, reading{unixMillis: int64(first), count: int(second)})
		case opWrite:
			if hasOverflowed {
				return Timeline{}, errOverflow
			}
			t.strictCount = len(t.turns)
		case opOverflow:
			hasOverflowed = true
		default:
			isMalformed = true
		}
		if isMalformed {
			return Timeline{}, fmt.Errorf("the timeline has a malformed item with opcode %d", op)
		}
	}
	return t, nil
}
