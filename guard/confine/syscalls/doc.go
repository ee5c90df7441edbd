// Package syscalls is the seccomp supervisor of a Linux sandbox. It runs outside the sandbox, and answers the
// system calls that the seccomp filter cannot decide alone.
//
// A caller can change its memory after the supervisor has read it. So a call continues in the kernel only where the
// kernel confines it anyway. Anything more that the program is allowed to do, the supervisor does on its behalf,
// using its own copy of the arguments.
package syscalls
