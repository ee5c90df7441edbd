package advisories

import (
	"slices"
	"strconv"
	"strings"
)

// affectedPackage is the part of a record that concerns one package.
type affectedPackage struct {
	Package packageName `json:"package"`
	Ranges  []struct {
		Type   string `json:"type"`
		Events []struct {
			Fixed string `json:"fixed"`
		} `json:"events"`
	} `json:"ranges"`
}

// fixedAfter returns the lowest fixed version above an affected release, or "".
func (r record) fixedAfter(current release) string {
	var later []string
	for _, a := range r.Affected {
		if a.Package.normalized() == current.Package.normalized() {
			later = append(later, a.fixes()...)
		}
	}
	later = slices.DeleteFunc(later, func(fix string) bool {
		return fix == current.Version || compareVersions(fix, current.Version) < 0
	})
	if len(later) == 0 {
		return ""
	}
	return slices.MinFunc(later, compareVersions)
}

func (a affectedPackage) fixes() []string {
	var fixes []string
	for _, r := range a.Ranges {
		for _, event := range r.Events {
			// Git ranges are skipped, because their events name commits rather than versions.
			if event.Fixed != "" && r.Type != "GIT" {
				fixes = append(fixes, event.Fixed)
			}
		}
	}
	return fixes
}

var pythonSeparators = strings.NewReplacer("_", "-", ".", "-")

// normalized returns the name in a form that can be compared. PyPI ignores letter case, and treats "-", "_" and "." as
// the same character.
func (p packageName) normalized() packageName {
	if p.Ecosystem == "PyPI" {
		p.Name = pythonSeparators.Replace(strings.ToLower(p.Name))
	}
	return p
}

// compareVersions orders versions by their leading numbers, on which semantic
// and Python versions agree. That is enough to pick a fix to suggest.
func compareVersions(a, b string) int { return slices.Compare(leadingNumbers(a), leadingNumbers(b)) }

func leadingNumbers(version string) []int {
	suffix := strings.TrimLeft(version, "0123456789.")
	var numbers []int
	for field := range strings.SplitSeq(strings.TrimSuffix(version, suffix), ".") {
		if number, err := strconv.Atoi(field); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
