package mcpserver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/codemode/codemode/internal/rawjson"
)

// inputSchema does not explain the arguments for long runs. The results that need them do.
const inputSchema = `{"type":"object","properties":{"code":{"type":"string","description":"The TypeScript or JavaScript to run."},` +
	`"wait":{"type":"string","description":"Omit this and the arguments below unless a result names them."},` +
	`"cancel":{"type":"string"},"resume":{"type":"string"},` +
	`"skip":{"type":"array","items":{"type":"integer"}},"resend":{"type":"array","items":{"type":"integer"}}}}`

const (
	maxReportedArguments = 5 // the most unknown argument names that a message lists

	callExample = ` Call execute like this: {"code": "return 1 + 1"}`
)

// executeArguments are the arguments of execute.
type executeArguments struct {
	code                 string
	wait, cancel, resume string // run ids
	skip, resend         []int
	unknownNames         []string // quoted
}

func (a *executeArguments) equal(other *executeArguments) bool {
	return a.code == other.code && a.wait == other.wait && a.cancel == other.cancel && a.resume == other.resume &&
		slices.Equal(a.skip, other.skip) && slices.Equal(a.resend, other.resend)
}

// parseArguments treats an empty or null argument as absent. errorMessage is written for the model.
func parseArguments(data []byte) (arguments executeArguments, errorMessage string) {
	var rawCode []byte
	for key, value := range rawjson.Members(data) {
		var err error
		switch string(key) {
		case "code":
			rawCode = value
		case "wait":
			arguments.wait, err = parseRunID(value)
		case "cancel":
			arguments.cancel, err = parseRunID(value)
		case "resume":
			arguments.resume, err = parseRunID(value)
		case "skip":
			arguments.skip, err = parseWriteNumbers(value)
		case "resend":
			arguments.resend, err = parseWriteNumbers(value)
		default:
			if len(arguments.unknownNames) < maxReportedArguments {
				arguments.unknownNames = append(arguments.unknownNames, fmt.Sprintf("%.40q", key))
			}
		}
		if err != nil {
			return executeArguments{}, fmt.Sprintf("The argument %q %v.", key, err)
		}
	}
	namesRun := cmp.Or(arguments.wait, arguments.cancel, arguments.resume) != ""
	switch {
	case rawCode != nil && rawCode[0] == '"':
		text, _ := rawjson.AppendUnquoted(make([]byte, 0, len(rawCode)), rawCode)
		arguments.code = string(text)
	case namesRun && isAbsent(rawCode):
	case rawCode != nil:
		return executeArguments{}, `The argument "code" must be one string that holds the whole script.` + callExample
	case arguments.unknownNames != nil:
		return executeArguments{}, `The script goes in the argument "code", but the call has only ` + strings.Join(arguments.unknownNames, ", ") + "." + callExample
	default:
		return executeArguments{}, `The arguments must be an object with the script in "code".` + callExample
	}
	if arguments.wait != "" && arguments.cancel != "" || arguments.resume != "" && cmp.Or(arguments.wait, arguments.cancel) != "" {
		return executeArguments{}, `Pass only one of "wait", "cancel" and "resume".`
	}
	return arguments, ""
}

func isAbsent(value []byte) bool {
	return value == nil || string(value) == "null" || string(value) == `""`
}

func parseRunID(value []byte) (string, error) {
	if isAbsent(value) {
		return "", nil
	}
	if value[0] != '"' {
		return "", errors.New(`must be the id of a run from an earlier result, a string that starts with "run_". Omit it to run a new script`)
	}
	return strings.TrimSpace(rawjson.Text(value)), nil
}

// parseWriteNumbers accepts an array of numbers, or one number.
func parseWriteNumbers(value []byte) (numbers []int, err error) {
	if isAbsent(value) {
		return nil, nil
	}
	elements := [][]byte{value}
	if value[0] == '[' {
		elements = slices.Collect(rawjson.Elements(value))
	}
	for _, element := range elements {
		number, err := strconv.Atoi(strings.Trim(string(element), `"`))
		if err != nil {
			return nil, errors.New("must be an array of the write numbers that an earlier result listed, such as [3]")
		}
		numbers = append(numbers, number)
	}
	return numbers, nil
}
