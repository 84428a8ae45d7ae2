// Package otlp exports spans over OTLP/HTTP, as the standard OTEL_* variables configure.
//
// OpenTelemetry's own exporter imports gRPC and registers its generated protobuf types at init, which every worker
// would pay for. This package therefore encodes the one message that it sends.
//
//	environment.go  reads the variables, and creates the SDK's provider
//	exporter.go     sends a batch, with retries
//	encode.go       the protobuf encoding of spans
package otlp

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"golang.org/x/net/http/httpguts"
)

const (
	variablePrefix  = "OTEL_EXPORTER_OTLP_"
	defaultEndpoint = "http://localhost:4318"
	defaultTimeout  = 10 * time.Second
)

// IsEnabled reports whether the environment names an OTLP endpoint or exporter, and does not disable tracing.
func IsEnabled() bool {
	if strings.EqualFold(getVariable("OTEL_SDK_DISABLED"), "true") {
		return false
	}
	if exporters := getVariable("OTEL_TRACES_EXPORTER"); exporters != "" {
		return slices.Contains(strings.Split(strings.ToLower(strings.ReplaceAll(exporters, " ", "")), ","), "otlp")
	}
	return getSetting("ENDPOINT") != ""
}

// NewProvider returns a provider that exports in batches, and reports failed exports to log. The caller shuts it down.
// The SDK itself reads the variables for the sampler, the batches, the limits and the resource.
func NewProvider(version string, log *slog.Logger) (*sdktrace.TracerProvider, error) {
	e, err := newExporter(version, log)
	if err != nil {
		return nil, err
	}
	service, err := resource.New(context.Background(),
		resource.WithAttributes(attribute.String("service.name", "codemode"), attribute.String("service.version", version)),
		resource.WithTelemetrySDK(), resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES: %w", err)
	}
	return sdktrace.NewTracerProvider(sdktrace.WithBatcher(e), sdktrace.WithResource(service)), nil
}

func getVariable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// getSetting returns an exporter variable, preferring its form for traces.
func getSetting(suffix string) string {
	return cmp.Or(getVariable(variablePrefix+"TRACES_"+suffix), getVariable(variablePrefix+suffix))
}

func newExporter(version string, log *slog.Logger) (*exporter, error) {
	endpoint, endpointErr := readEndpoint()
	header, headerErr := parseHeaders(getSetting("HEADERS"))
	timeout, timeoutErr := readTimeout()
	tlsConfig, tlsErr := readTLSConfig()
	if err := errors.Join(checkProtocol(), endpointErr, headerErr, timeoutErr, tlsErr); err != nil {
		return nil, err
	}
	header.Set("Content-Type", "application/x-protobuf")
	header.Set("User-Agent", "codemode/"+version)
	if strings.EqualFold(getSetting("COMPRESSION"), "gzip") {
		header.Set("Content-Encoding", "gzip")
	}
	client := &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute},
		// The headers may hold a credential, which a redirect would send to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &exporter{client: client, endpoint: endpoint, header: header, timeout: timeout, log: log}, nil
}

// checkProtocol accepts http/json too, because an OTLP/HTTP receiver takes both encodings at one URL.
func checkProtocol() error {
	if protocol := strings.ToLower(getSetting("PROTOCOL")); !slices.Contains([]string{"", "http/protobuf", "http/json"}, protocol) {
		return fmt.Errorf("%sPROTOCOL is %q, but only http/protobuf is supported (usually on port 4318)", variablePrefix, protocol)
	}
	return nil
}

func readEndpoint() (string, error) {
	name := variablePrefix + "TRACES_ENDPOINT"
	var path string
	if getVariable(name) == "" {
		name = variablePrefix + "ENDPOINT"
		path = "v1/traces"
	}
	endpoint, err := url.Parse(cmp.Or(getVariable(name), defaultEndpoint))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return "", fmt.Errorf("%s must be an http or https URL, such as %s", name, defaultEndpoint)
	}
	if path != "" {
		endpoint = endpoint.JoinPath(path)
	}
	return endpoint.String(), nil
}

// parseHeaders reads "name=value,name=value" with percent-encoded values. Its error quotes none of the text.
func parseHeaders(text string) (http.Header, error) {
	header := http.Header{}
	for index, pair := range strings.Split(text, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, encoded, hasValue := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if err != nil || !hasValue || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("item %d of %sHEADERS is not name=value with a percent-encoded value", index+1, variablePrefix)
		}
		header.Set(name, value)
	}
	return header, nil
}

func readTimeout() (time.Duration, error) {
	text := getSetting("TIMEOUT")
	if text == "" {
		return defaultTimeout, nil
	}
	milliseconds, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%sTIMEOUT is %q, which is not a number of milliseconds", variablePrefix, text)
	}
	return time.Duration(milliseconds) * time.Millisecond, nil
}

func readTLSConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if path := getSetting("CERTIFICATE"); path != "" {
		certificates, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("%sCERTIFICATE: %w", variablePrefix, err)
		}
		config.RootCAs = x509.NewCertPool()
		hasCertificate := config.RootCAs.AppendCertsFromPEM(certificates)
		if !hasCertificate {
			return nil, fmt.Errorf("%sCERTIFICATE: %s has no PEM certificate", variablePrefix, path)
		}
	}
	if path := getSetting("CLIENT_CERTIFICATE"); path != "" {
		certificate, err := tls.LoadX509KeyPair(path, getSetting("CLIENT_KEY"))
		if err != nil {
			return nil, fmt.Errorf("%sCLIENT_CERTIFICATE and CLIENT_KEY: %w", variablePrefix, err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}
