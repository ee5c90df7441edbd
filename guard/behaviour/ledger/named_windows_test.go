package ledger

import (
	"slices"
	"testing"

	"mcpm/guard/behaviour/tools"
	"mcpm/guard/frame"
)

func TestWindowsPathsInArguments(t *testing.T) {
	dirs := BaseDirs{Dir: `D:\project`, Home: `C:\Users\ann`}
	for given, want := range map[string]string{
		"file:///C:/My%20Files/a.txt": `C:\My Files\a.txt`,
		"file:///c%3A/a.txt":          `c:\a.txt`,
		"file://C:/a.txt":             `C:\a.txt`,
		"file://localhost/C:/a.txt":   `C:\a.txt`,
		"file://server/share/a.txt":   `\\server\share\a.txt`,
		`~\notes\a.txt`:               `C:\Users\ann\notes\a.txt`,
		`\data\a.txt`:                 `D:\data\a.txt`,
		`.\src/a.txt`:                 `D:\project\src\a.txt`,
	} {
		arguments := frame.Value(`{"path":` + string(frame.AppendString(nil, given)) + "}")
		if got := dirs.Named("read", tools.ReadOnly, arguments).Read; !slices.Equal(got, []string{want}) {
			t.Errorf("%s: got %q, want %s", given, got, want)
		}
	}
}
