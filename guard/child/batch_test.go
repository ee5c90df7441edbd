package child

import "testing"

func TestCheckBatch(t *testing.T) {
	for _, c := range []struct {
		program, arg string
		refused      bool
	}{
		{`C:\node\npx.cmd`, "a&calc", true},
		{`C:\tools\RUN.BAT`, "%PATH%", true},
		{`C:\tools\run.cmd. `, "a|b", true},
		{`C:\node\npx.cmd`, `C:\My Files\a (1).txt`, false},
		{`C:\node\node.exe`, "a&b", false},
	} {
		if err := checkBatch(c.program, []string{"-y", c.arg}); (err != nil) != c.refused {
			t.Errorf("%s with %q: got %v, want refused = %t", c.program, c.arg, err, c.refused)
		}
	}
}
