package uvconfig

import (
	"slices"
	"testing"
)

func TestIgnoredStatuses(t *testing.T) {
	for _, test := range []struct {
		url       string
		set, want []int
	}{
		{url: "https://index.example/simple"},
		{url: "https://index.example/simple", set: []int{401}, want: []int{401}},
		{url: "https://download.pytorch.org/whl/cpu", want: []int{403}},
		{url: "https://download.pytorch.org/whl/cpu", set: []int{}},
		{url: "https://pytorch.org.example/whl/cpu"},
	} {
		if got := (Index{URL: test.url, IgnoreErrorCodes: test.set}).IgnoredStatuses(); !slices.Equal(got, test.want) {
			t.Errorf("%s with %v ignores %v, want %v", test.url, test.set, got, test.want)
		}
	}
}
