package catalog

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/codemode/codemode/internal/typescript"
)

func TestUsedToolHasSignatureAndResultType(t *testing.T) {
	servers := generateServers(300, 20)
	servers[7].Tools[19].OutputSchema = []byte(`{"type":"object","properties":{"sha":{"type":"string"}},"required":["sha"]}`)
	used := []UsedTool{{"tools.s299.tool18", "{count: number}[]"}, {"tools.s7.tool19", "boolean"}, {"tools.s7.removed", "number"}}
	text, err := New(servers).DescribeWithUsage(DefaultBudget, nil, used)
	for _, expected := range []string{"\n tool18({id: string}): {count: number}[]", "\n tool19({id: string}): {sha: string}"} {
		if err != nil || !strings.Contains(text, expected) || strings.Contains(text, compactLegend) {
			t.Errorf("expected %q, got %v\n%s", expected, err, text)
		}
	}
}

func TestManyUsedToolsGetCompactSignaturesInOrder(t *testing.T) {
	var used []UsedTool
	for i := range 60 {
		used = append(used, UsedTool{fmt.Sprint("tools.s0.tool", 59-i), "number"})
	}
	text, _ := New(generateServers(4, 60)).DescribeWithUsage(DefaultBudget, nil, used)
	for _, expected := range []string{compactLegend, "\n tool59({id}): number", "\n tool45({id}): number", "tools.s3 (60)"} {
		if !strings.Contains(text, expected) || strings.Contains(text, "tool0(") {
			t.Errorf("expected %q in\n%s", expected, text)
		}
	}
}

func TestDescriptionWithUsageIsWithinBudget(t *testing.T) {
	minBudget := findMinBudget()
	usedTool := rapid.Custom(func(t *rapid.T) UsedTool {
		return UsedTool{rapid.StringMatching(`tools\.s[0-5]\.tool[12]?[0-9]`).Draw(t, ""), rapid.StringMatching(`[a-z]{0,120}`).Draw(t, "")}
	})
	rapid.Check(t, func(t *rapid.T) {
		c := New(generateServers(rapid.IntRange(1, 40).Draw(t, "servers"), rapid.IntRange(0, 30).Draw(t, "tools")))
		budget := minBudget + rapid.IntRange(0, 3000).Draw(t, "budget")
		text, err := c.DescribeWithUsage(budget, []string{"s1.tool1"}, rapid.SliceOfN(usedTool, 0, 64).Draw(t, "used"))
		if err != nil || typescript.Length(text) > budget {
			t.Fatalf("budget %d: %d characters, %v", budget, typescript.Length(text), err)
		}
	})
}
