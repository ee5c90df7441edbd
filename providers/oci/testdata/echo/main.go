// Command echo answers each line with that line, its arguments and two of its variables.
package main

import (
	"bufio"
	"fmt"
	"os"
)

func main() {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Printf("%s %v TOKEN=%s OTHER=%s\n", lines.Text(), os.Args[1:], os.Getenv("TOKEN"), os.Getenv("OTHER"))
	}
}
