// Package arbiter answers, from outside a Linux sandbox, the system calls that its seccomp filter cannot judge alone.
//
// A caller can change its memory after the arbiter has read it. So a call is let go on only where the kernel confines
// it anyway. Whatever more the program may do, the arbiter does in its stead, on its own copy of the arguments.
package arbiter
