package server

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"
)

func (s *Service) newHTTPServer() *http.Server {
	return &http.Server{
		Handler:                      s,
		ReadHeaderTimeout:            10 * time.Second,
		IdleTimeout:                  2 * time.Minute,
		MaxHeaderBytes:               64 << 10,
		ErrorLog:                     slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn),
		DisableGeneralOptionsHandler: true,
	}
}

// Serve serves HTTP on listener until ctx is done, and then waits for the runs in flight.
func (s *Service) Serve(ctx context.Context, listener net.Listener) error {
	httpServer := s.newHTTPServer()
	defer httpServer.Close()
	serveErr := make(chan error, 1)
	go func() { serveErr <- httpServer.Serve(listener) }()
	select {
	case err := <-serveErr:
		return err
	case <-ctx.Done():
	}
	s.drainRequests(context.WithoutCancel(ctx), httpServer)
	return nil
}

// drainRequests closes the listener immediately, so that a load balancer fails over before it sends any part of a
// request. No answer to a question can arrive after that, so pending questions are cancelled.
func (s *Service) drainRequests(ctx context.Context, httpServer *http.Server) {
	s.options.Log.Info("draining")
	timeout := s.options.Limits.Timeout + s.options.Limits.Grace
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	httpServer.RegisterOnShutdown(s.MCPServer.Close)
	if err := httpServer.Shutdown(ctx); err != nil {
		s.options.Log.Warn("some requests did not finish within limits.timeout + limits.grace", "timeout", timeout)
	} else {
		// limits.timeout bounds each run.
		s.api.WaitForBackgroundRuns()
		s.MCPServer.WaitForRuns()
	}
	s.mcpHTTP.CloseSessions()
}

// ServeStdio serves one MCP client on in and out. If inspectorListener is not nil, it also serves the inspector and
// the Session API there.
func (s *Service) ServeStdio(ctx context.Context, in io.Reader, out io.Writer, inspectorListener net.Listener) error {
	defer s.MCPServer.Close()
	if inspectorListener != nil {
		httpServer := s.newHTTPServer()
		defer httpServer.Close()
		go func() { _ = httpServer.Serve(inspectorListener) }()
	}
	return s.MCPServer.ServeStdio(ctx, in, out)
}
