// Package container builds the command that runs an installed image under Docker or Podman.
//
// It is separate from package oci, which talks to registries, so that starting a server needs none of that code.
package container
