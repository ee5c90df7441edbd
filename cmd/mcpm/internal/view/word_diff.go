package view

import (
	"slices"
	"strconv"
	"strings"

	"mcpm/guard/pins"
)

// maxWords limits the length of the sentences that are compared, because the comparison takes quadratic time.
const maxWords = 200

// changedWords describes how a sentence changed, as "removed → added" for each run of words. It returns nil unless
// next replaces old in the same field, and the two share at least two words and half of the shorter sentence.
func changedWords(old, next pins.Line) []string {
	before, after := strings.Fields(old.Text), strings.Fields(next.Text)
	if old.Sign != pins.Removed || next.Sign != pins.Added || old.Field != next.Field ||
		max(len(before), len(after)) > maxWords {
		return nil
	}
	common := commonWords(before, after)
	shared := int(common[0][0])
	if shared < 2 || 2*shared < min(len(before), len(after)) {
		return nil
	}
	return differingRuns(before, after, common)
}

// differingRuns walks through both sentences along their longest common subsequence, and describes each stretch between
// two shared words. common is the result of [commonWords].
func differingRuns(before, after []string, common [][maxWords + 1]uint8) []string {
	var runs []string
	for i, j := 0, 0; i < len(before) || j < len(after); i, j = i+1, j+1 {
		fromI, fromJ := i, j
		// Skip to the next shared word, each time on the side that keeps more of the common subsequence ahead.
		for (i < len(before) || j < len(after)) && (i == len(before) || j == len(after) || before[i] != after[j]) {
			if j == len(after) || i < len(before) && common[i+1][j] >= common[i][j+1] {
				i++
			} else {
				j++
			}
		}
		if i > fromI || j > fromJ {
			runs = append(runs, describeRun(strings.Join(before[fromI:i], " "), strings.Join(after[fromJ:j], " ")))
		}
	}
	return runs
}

// commonWords returns a table whose cell [i][j] is the length of the longest common subsequence of before[i:] and
// after[j:].
func commonWords(before, after []string) [][maxWords + 1]uint8 {
	common := make([][maxWords + 1]uint8, len(before)+1)
	for i := range slices.Backward(before) {
		for j := range slices.Backward(after) {
			common[i][j] = max(common[i+1][j], common[i][j+1])
			if before[i] == after[j] {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	return common
}

func describeRun(removed, added string) string {
	switch {
	case removed == "":
		return "adds " + strconv.Quote(added)
	case added == "":
		return "drops " + strconv.Quote(removed)
	}
	return strconv.Quote(removed) + " → " + strconv.Quote(added)
}
