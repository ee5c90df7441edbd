package probe

import "testing"

func TestShortAndStockPathsCountAsExamples(t *testing.T) {
	for path, want := range map[string]bool{
		"": true, "/app": true, "/root": true, "/home/user": true, "/Users/me": true,
		"/home/alice": false, "/home/user/shop": false,
	} {
		if got := isCommonExample(path); got != want {
			t.Errorf("isCommonExample(%q) = %t, want %t", path, got, want)
		}
	}
}
