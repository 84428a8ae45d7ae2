package otlp

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
)

const (
	maxAttempts       = 4
	firstRetryDelay   = 250 * time.Millisecond
	maxResponseLength = 64 << 10
)

// retryableStatuses are those that the OTLP specification lists.
var retryableStatuses = []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}

// An exporter is a sdktrace.SpanExporter. The SDK calls ExportSpans from one goroutine at a time.
type exporter struct {
	client    *http.Client
	endpoint  string
	header    http.Header
	timeout   time.Duration // for one batch with its retries; 0 means none
	log       *slog.Logger
	isFailing bool // the previous batch was dropped
}

// ExportSpans logs the first failure of a series and returns no error, which the SDK would print outside the log.
func (e *exporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	if len(spans) == 0 {
		return nil
	}
	body := encodeRequest(spans)
	if e.header.Get("Content-Encoding") == "gzip" {
		body = compressBody(body)
	}
	err := e.sendWithRetries(ctx, body)
	if err != nil && !e.isFailing {
		e.log.Warn("spans are dropped until the OTLP endpoint accepts them", "error", err)
	}
	e.isFailing = err != nil
	return nil
}

// Shutdown implements sdktrace.SpanExporter.
func (e *exporter) Shutdown(context.Context) error {
	e.client.CloseIdleConnections()
	return nil
}

func compressBody(body []byte) []byte {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(body) // A bytes.Buffer does not fail.
	_ = writer.Close()
	return compressed.Bytes()
}

func (e *exporter) sendWithRetries(ctx context.Context, body []byte) error {
	if e.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, e.timeout)
		defer cancel()
	}
	for attempt := 1; ; attempt++ {
		isRetryable, retryAfter, err := e.sendRequest(ctx, body)
		if !isRetryable || attempt == maxAttempts {
			return err
		}
		select {
		case <-time.After(max(retryAfter, firstRetryDelay<<(attempt-1))):
		case <-ctx.Done():
			return err
		}
	}
}

func (e *exporter) sendRequest(ctx context.Context, body []byte) (isRetryable bool, retryAfter time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.endpoint, bytes.NewReader(body))
	if err != nil {
		return false, 0, err
	}
	request.Header = e.header.Clone()
	response, err := e.client.Do(request)
	if urlErr, ok := errors.AsType[*url.Error](err); ok { // The URL may hold a credential.
		err = urlErr.Err
	}
	if err != nil {
		return true, 0, err
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, io.LimitReader(response.Body, maxResponseLength)) // so that the connection is reused
	if response.StatusCode/100 == 2 {
		return false, 0, nil
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return slices.Contains(retryableStatuses, response.StatusCode), time.Duration(seconds) * time.Second, fmt.Errorf("HTTP status %d", response.StatusCode)
}
