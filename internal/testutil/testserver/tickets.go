package testserver

import (
	"fmt"
	"strings"
	"time"
)

type ticket struct {
	ID       int      `json:"id"`
	Title    string   `json:"title"`
	State    string   `json:"state"`
	User     user     `json:"user"`
	Labels   []string `json:"labels"`
	Comments int      `json:"comments"`
	URL      string   `json:"url"`
	Created  string   `json:"created_at"`
	Body     string   `json:"body"`
}

type user struct {
	Login string `json:"login"`
	ID    int    `json:"id"`
}

const vocabulary = "cache crash login export slow résumé timeout build sync upload search theme token retry index"

func makeTicket(id int, words []string) ticket {
	pickWord := func(step int) string { return words[(id*step+id/7)%len(words)] }
	return ticket{
		ID: id, Title: pickWord(1) + " fails after " + pickWord(4), State: []string{"open", "closed", "open"}[id%3],
		User: user{fmt.Sprint("user", id%47), id % 47}, Labels: []string{pickWord(2), fmt.Sprint("p", id%4)}, Comments: id % 17,
		URL:     fmt.Sprint("https://example.com/tickets/", id),
		Created: time.Unix(1_700_000_000+int64(id)*3600, 0).UTC().Format(time.RFC3339),
		Body:    "Steps:\n1. " + pickWord(7) + "\n2. press \"" + pickWord(8) + "\"\nIt stops before " + pickWord(11),
	}
}

func newTicketsResult(first, count int, structured bool) []byte {
	items := make([]ticket, count)
	words := strings.Fields(vocabulary)
	for i := range items {
		items[i] = makeTicket(first+i, words)
	}
	data := mustMarshalJSON(object{"items": items})
	if structured {
		return newStructuredResult(data)
	}
	return newTextResult(string(data))
}
