// Package jail is the helper process of a Linux sandbox: it carries out a
// plan, starts the program and stays with it until all that it started is gone.
//
// The helper is this executable, run again. It decides nothing about grants,
// and it starts before most of mcpm is initialised. To keep it so, it imports
// neither net/netip nor path/filepath, whose turn comes late.
package jail
