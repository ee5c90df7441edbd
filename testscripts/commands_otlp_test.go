package testscripts

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpm/testscripts/otlpreceiver"
)

// otlp is the script command that controls an OTLP receiver. "otlp start" starts the receiver and sets $COLLECTOR.
// "otlp stall" and "otlp answer STATUS" change its replies. "otlp take N" waits for N records and prints the new
// ones.
func otlp(ts *testscript.TestScript, args []string) {
	s := servicesOf(ts)
	number, _ := strconv.Atoi(args[len(args)-1])
	switch args[0] {
	case "start":
		s.receiver = otlpreceiver.Start()
		ts.Setenv("COLLECTOR", s.receiver.URL)
		ts.Defer(func() {
			s.receiver.Answer(http.StatusGone)
			s.receiver.Close()
		})
	case "stall":
		s.receiver.Answer(otlpreceiver.Stall)
	case "answer":
		s.receiver.Answer(number)
	case "take":
		lines, err := s.receiver.Take(number)
		ts.Check(err)
		out := ts.Stdout()
		for _, line := range lines {
			fmt.Fprintln(out, line)
		}
	default:
		ts.Fatalf("the receiver cannot %s", args[0])
	}
}
