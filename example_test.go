package codemode_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"testing"

	"go.uber.org/goleak"

	"github.com/codemode/codemode"
	"github.com/codemode/codemode/bindings/policy"
	"github.com/codemode/codemode/run"
)

func TestMain(m *testing.M) {
	codemode.Init()
	goleak.VerifyTestMain(m)
}

type stockInput struct {
	SKU string `json:"sku" jsonschema:"the article number"`
}

type stockLevel struct {
	Left int `json:"left"`
}

func stock(_ context.Context, in stockInput) (stockLevel, error) {
	return stockLevel{Left: map[string]int{"bolt": 120, "nut": 3}[in.SKU]}, nil
}

// A program that embeds a host starts its main with codemode.Init().
func Example() {
	host, err := codemode.New(codemode.Options{
		Tools: []codemode.Tool{codemode.Func("shop", "stock", "Count an article.", stock)},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()

	result, err := host.Execute(context.Background(), codemode.Request{Code: `
		const skus: string[] = ["bolt", "nut"];
		const levels = await Promise.all(skus.map(sku => tools.shop.stock({sku})));
		return skus.filter((_, i) => levels[i].left < 10);`})
	if err != nil {
		log.Print(err)
		return
	}
	var low []string
	fmt.Println(result.Decode(&low), low)
	// Output: <nil> [nut]
}

func Example_permissionsAndHooks() {
	host, err := codemode.New(codemode.Options{
		Tools:       []codemode.Tool{codemode.Func("shop", "stock", "Count an article.", stock)},
		Permissions: []codemode.Rule{{Action: "shop_*", Effect: policy.Ask}},
		Ask: func(_ context.Context, q codemode.Question) (codemode.Answer, error) {
			fmt.Printf("allow %s with %s?\n", q.Tool, q.Input)
			return codemode.Answer{Decision: run.Always}, nil
		},
		AfterCall: func(_ context.Context, call codemode.Call, result json.RawMessage, err error) {
			fmt.Printf("%s called %s: %s %v\n", call.Session.ID, call.Tool, result, err)
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()

	code := `await tools.shop.stock({sku: "bolt"}); await tools.shop.stock({sku: "nut"})`
	if _, err := host.Execute(context.Background(), codemode.Request{Code: code, Session: "chat-1"}); err != nil {
		log.Print(err)
	}
	// Output:
	// allow stock with {"sku":"bolt"}?
	// chat-1 called stock: {"left":120} <nil>
	// chat-1 called stock: {"left":3} <nil>
}

func Example_toolsForEachCaller() {
	host, err := codemode.New(codemode.Options{
		ToolsFor: func(s codemode.Session) (string, func(context.Context) (codemode.ToolSet, error)) {
			if s.Caller != "warehouse" {
				return "", nil
			}
			return s.Caller, func(context.Context) (codemode.ToolSet, error) {
				return codemode.ToolSet{Tools: []codemode.Tool{codemode.Func("shop", "stock", "Count an article.", stock)}}, nil
			}
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()

	for _, caller := range []string{"warehouse", "website"} {
		if result, err := host.Execute(context.Background(), codemode.Request{Code: "Object.keys(tools)", Caller: caller}); err == nil {
			fmt.Println(caller, result.Text())
		}
	}
	// Output:
	// warehouse ["shop"]
	// website []
}
