// Package sandbox restricts a worker process with operating system facilities.
//
// The worker calls Apply and the host calls RestrictProcess. Their effect depends on the OS.
//
//	          memory                     files, sockets, programs
//	Linux     RLIMIT_DATA                denied by a seccomp filter (amd64 and arm64)
//	Windows   a job object               programs are denied by the job
//	others    the worker's watchdog      not restricted; scripts have no API for them
//
// apply_*.go define Apply, seccomp_*.go its filter, and process_*.go RestrictProcess and CPUTime.
// race.go and norace.go say whether the race detector is built in.
package sandbox
