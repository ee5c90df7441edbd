// Package jail is the helper process of a Linux sandbox: it carries out a
// plan, starts the program and stays with it until all that it started is gone.
//
// The helper is this executable, run again. It decides nothing about grants,
// and it imports little, so that it starts before the rest of mcpm is initialised.
package jail
