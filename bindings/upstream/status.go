package upstream

import (
	"cmp"
	"errors"

	"github.com/codemode/codemode/bindings"
	"github.com/codemode/codemode/bindings/internal/oauth"
)

// Status describes each server, in the order of the configurations. It may wait up to 2 s for a server's answer to a ping.
func (p *Pool) Status() []bindings.Status {
	p.checkLiveness()
	all := make([]bindings.Status, len(p.servers))
	for i, s := range p.servers {
		all[i] = s.getStatus()
	}
	return all
}

// getStatus derives the state from the instances and the last error. It acquires s.mu.
func (s *server) getStatus() bindings.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := bindings.Status{
		Name: s.Name, State: bindings.Idle, Protocol: s.protocol, InFlight: s.limiter.InUse(),
		Started: s.startedAt, StartupMS: float64(s.startupDuration.Microseconds()) / 1000,
	}
	if s.tools != nil {
		status.Tools = len(s.tools.tools) - len(s.tools.syntheticMethods)
	}
	failure := s.lastFailure
	for _, i := range s.listInstances() {
		status.Instances++
		if i.connection != nil && status.OperatorStderr == "" {
			status.OperatorStderr = i.connection.getStderrTail()
		}
		if i.connection != nil && i.connection.liveness.pingErr != nil {
			failure = s.wrapError(i.connection.liveness.pingErr)
		} else if i.connection != nil {
			status.State = bindings.Connected
		} else if status.State == bindings.Idle {
			status.State = bindings.Starting
		}
	}
	if s.requestFailure != nil {
		failure = s.requestFailure
		status.State = bindings.Idle
	}
	if failure != nil && status.State != bindings.Connected {
		status.OperatorStderr = cmp.Or(failure.stderr, status.OperatorStderr)
		failure = s.newCallerError(failure)
		status.Error = failure.reason
		status.Stderr = failure.stderr
		status.Err = failure
		switch {
		case status.State == bindings.Starting:
		case s.Unusable != "":
			status.State = bindings.Disabled
		case errors.Is(failure, oauth.ErrLoginNeeded):
			status.State = bindings.NeedsLogin
		default:
			status.State = bindings.Failed
		}
	}
	return status
}
