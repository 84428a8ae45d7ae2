// A program of another module that embeds the host.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/codemode/codemode"
)

type number struct {
	N int `json:"n"`
}

func double(_ context.Context, in number) (int, error) { return 2 * in.N, nil }

func main() {
	codemode.Init()
	host, err := codemode.New(codemode.Options{Tools: []codemode.Tool{codemode.Func("math", "double", "Double a number.", double)}})
	if err != nil {
		log.Fatal(err)
	}
	defer host.Close()
	result, err := host.Execute(context.Background(), codemode.Request{
		Code: `return await Promise.all([1, 2, 3].map((n: number) => tools.math.double({n})))`,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Text())
}
