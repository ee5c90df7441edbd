// Package arbiter answers, from outside a Linux sandbox that has no namespaces,
// the system calls that its seccomp filter cannot judge alone.
package arbiter
