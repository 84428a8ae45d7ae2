package upstream_test

import "testing"

func (p testCall) asCaller(caller string) testCall {
	p.Caller = caller
	return p
}

// The server's request looks the same whether the pending call or the finished one caused it.
func TestQuestionAfterAnotherCallersCallIsDismissed(t *testing.T) {
	t.Parallel()
	pool := newMisbehavingPool(t)
	ask := func(caller string) testCall {
		return newCall("ask", `{"text":"%s"}`, caller).withPrompter(caller).asCaller(caller).start(pool)
	}
	assertContains(t, ask("alice").awaitValue(t), "alice heard alice")
	assertContains(t, ask("bob").awaitValue(t), "bob heard bob")

	newCall("echo", "{}").inSession("alice").asCaller("alice").start(pool).awaitValue(t)
	result := ask("bob").awaitResult(t)
	assertEqual(t, extractContent(result), `{"action":"cancel"}`)
	assertContains(t, result.Notice, `"scope": "session"`)
}
