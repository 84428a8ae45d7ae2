package source

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dop251/goja"

	"github.com/codemode/codemode/internal/testutil/cases"
)

// testdata/cases/forms.txt has black-box tests of the script forms.

func evaluateScript(t *testing.T, script *Script) string {
	vm := goja.New()
	_, _ = vm.RunString("var f = (...x) => x.length + 10, a = 1, b = 2, T = 3, U = [4]")
	wrapper, err := vm.RunProgram(script.Program)
	if err != nil {
		t.Fatal(err)
	}
	main, _ := goja.AssertFunction(wrapper)
	promise, err := main(goja.Undefined())
	if err != nil {
		t.Fatal(err)
	}
	result := promise.Export().(*goja.Promise)
	if result.State() == goja.PromiseStateRejected {
		return "rejected"
	}
	return strings.Join(strings.Fields(result.Result().String()), "")
}

// Skipping esbuild must not change a script's result, especially for expressions with angle brackets.
func TestSkippingEsbuildPreservesSemantics(t *testing.T) {
	operands := []string{"f", "f", "a", "T", "U", "(a)", "(a, b)", "`x`", "[b]", "-1", "\n(b)", "/* */ (a)", "\nb", "!a", "U[0]", "/x/", "new f"}
	operators := []string{"<", "<", "<", ">", ">", ">", ">>", ",", "|", ">=", " && ", "?.", "!==", " < ", " > "}
	r := rand.New(rand.NewPCG(5, 6))
	skipped := 0
	for range 1500 {
		text := "return " + operands[r.IntN(4)]
		for range 2 + r.IntN(2) {
			text += operators[r.IntN(len(operators))] + operands[r.IntN(len(operands))]
		}
		direct, err := Compile(text)
		if err != nil || direct.sourceMap != nil {
			continue
		}
		skipped++
		transpiled, err := Compile("type Forces = 0;" + text)
		if err != nil {
			continue // TypeScript rejects some valid JavaScript
		}
		if got, expected := evaluateScript(t, direct), evaluateScript(t, transpiled); got != expected {
			t.Fatalf("%q gave %s, and %s through esbuild", text, got, expected)
		}
	}
	if skipped < 400 {
		t.Errorf("only %d scripts skipped esbuild", skipped)
	}
}

func TestErrorPositionWithBOMShebangAndCRLF(t *testing.T) {
	for _, text := range []string{
		"\uFEFFconst n: number = 1;\r\n\r\nreturn (n +;\r\n",
		"#!/usr/bin/env codemode\n// é\nreturn (n +;",
		"```ts\r\nconst n = 1;\r\nreturn (n +;\r\n```\r\n",
	} {
		var failure *Error
		if _, err := Compile(text); !errors.As(err, &failure) || failure.Position != (Position{3, 12, "return (n +;"}) {
			t.Errorf("%q gave %+v", text, failure)
		}
	}
}

func TestModuleStatementLimit(t *testing.T) {
	const export = "export var a = 1\n"
	if _, err := Compile(strings.Repeat(export, maxModuleStatements)); err != nil {
		t.Error(err)
	}
	var failure *Error
	if _, err := Compile(strings.Repeat(export, 3000)); !errors.As(err, &failure) || failure.Line != maxModuleStatements+1 || !strings.Contains(failure.Message, "exports") {
		t.Errorf("got %+v", failure)
	}
}

func FuzzCompile(f *testing.F) {
	testCases, err := cases.Load("../../../testdata/cases/[ef]*.txt")
	if err != nil {
		f.Fatal(err)
	}
	for _, c := range testCases {
		f.Add(c.Steps[0].Script)
	}
	f.Fuzz(func(t *testing.T, text string) {
		script, err := Compile(text)
		var failure *Error
		if err == nil {
			failure = &Error{Position: script.LocateThrow()}
		} else if !errors.As(err, &failure) {
			t.Fatalf("%q gave an error of type %T", text, err)
		}
		if lines := strings.Count(text, "\n") + 1; failure.Line > lines {
			t.Fatalf("%q has %d lines, and a position on line %d", text, lines, failure.Line)
		}
	})
}
