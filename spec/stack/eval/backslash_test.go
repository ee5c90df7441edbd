package eval

import (
	"strings"
	"testing"
)

func TestAWindowsPathKeepsItsBackslashesOrIsRefused(t *testing.T) {
	for argument, refused := range map[string]bool{
		`"D:\new\tools"`:            true,
		`"--dir=c:\temp"`:           true,
		`"C:\\Users\\me\repo"`:      true,
		`"%APPDATA%\npm"`:           true,
		`"\\server\new"`:            true,
		`".\tools"`:                 true,
		`"bin\node.exe"`:            true,
		`"${path.root}\tools"`:      true,
		`"D:\\new\\tools"`:          false,
		`"D:/new/tools"`:            false,
		`"one\ntwo"`:                false,
		`"a.txt\nb.txt"`:            false,
		`"A:\u000Ameant"`:           false,
		`"${path.root}\n/var/data"`: false,
	} {
		_, err := Evaluate(options(`stack "s" {}` + "\n" + `server "s" { command = ["x", ` + argument + `] }`))
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "backslash") {
			t.Errorf("%s: got %v, want refused = %t", argument, err, refused)
		}
	}
}
