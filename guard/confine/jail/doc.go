// Package jail is the helper process of a Linux sandbox. The helper sets up the sandbox that a [Plan] describes,
// starts the program, and stays until every process in the sandbox is gone.
//
// The helper is this same executable, started again. It makes no decisions about grants. It runs from an init
// function, before most of mcpm's packages are initialised, so this package must not import net/netip or
// path/filepath, which are initialised late.
//
// Landlock is called directly because go-landlock restricts every thread, and the helper's main thread must stay
// outside the sandbox.
package jail
