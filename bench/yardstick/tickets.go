//go:build linux

package main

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

var words = strings.Fields("cache crash login export slow résumé timeout build sync upload search theme token retry index")

func makeTicket(id int) ticket {
	pickWord := func(step int) string { return words[(id*step+id/7)%len(words)] }
	return ticket{
		ID: id, Title: pickWord(1) + " fails after " + pickWord(4), State: []string{"open", "closed", "open"}[id%3],
		User: user{fmt.Sprint("user", id%47), id % 47}, Labels: []string{pickWord(2), fmt.Sprint("p", id%4)}, Comments: id % 17,
		URL:     fmt.Sprint("https://example.com/tickets/", id),
		Created: time.Unix(1_700_000_000+int64(id)*3600, 0).UTC().Format(time.RFC3339),
		Body:    "Steps:\n1. " + pickWord(7) + "\n2. press \"" + pickWord(8) + "\"\nIt stops before " + pickWord(11),
	}
}

func newTicketsResult(first, count int, structured bool, format string) []byte {
	items := make([]ticket, count)
	for i := range items {
		items[i] = makeTicket(first + i)
	}
	data := mustMarshalJSON(object{"items": items})
	if format != "" {
		data = mustMarshalJSON(object{"text": formatTickets(items, format)})
	}
	if structured {
		return newStructuredResult(data)
	}
	return newTextResult(string(data))
}

// formatTickets renders items as one "csv", "log" or "html" document.
func formatTickets(items []ticket, format string) string {
	var text strings.Builder
	if format == "csv" {
		text.WriteString("id,title,state,user,comments,created_at,body\n")
	}
	for _, t := range items {
		switch format {
		case "csv":
			body := strings.ReplaceAll(t.Body, `"`, `""`)
			fmt.Fprintf(&text, "%d,%s,%s,%s,%d,%s,\"%s\"\n", t.ID, t.Title, t.State, t.User.Login, t.Comments, t.Created, body)
		case "log":
			level := []string{"INFO", "INFO", "WARN", "INFO", "ERROR"}[t.ID%5]
			fmt.Fprintf(&text, "%s %s [%s] user=%s path=/api/%s/%d status=%d duration=%dms msg=%q\n",
				t.Created, level, t.Labels[1], t.User.Login, t.Labels[0], t.ID, 200+100*(t.ID%4), t.ID*37%900, t.Title)
		case "html":
			fmt.Fprintf(&text, "<tr class=%q><td><a href=%q>#%d</a></td><td><b>%s</b> &amp; more</td><td>%d</td></tr>\n",
				t.State, t.URL, t.ID, t.Title, t.Comments)
		}
	}
	return text.String()
}
