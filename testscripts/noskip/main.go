// Noskip runs "go test" and fails if any test is skipped, so that CI cannot lose a check unnoticed. A skip is allowed
// only if its message names shared/data, an optional folder of extra samples outside the repository. The output
// looks like that of "go test" without -v.
//
// Usage: noskip [flags and packages for go test]
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "noskip:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	command := exec.Command("go", append([]string{"test", "-json"}, args...)...)
	command.Stderr = os.Stderr
	events, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	return errors.Join(report(events, os.Stdout), command.Wait())
}
