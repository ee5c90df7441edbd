package report

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	// An edit joins a group if the group's last edit was within joinWithin, and the similarity of the edit's path to
	// one of the group's paths is above minSimilarity.
	joinWithin    = 5 * time.Minute
	minSimilarity = 0.4
	// An edit is compared with the latest maxComparedPaths paths in each of the latest maxComparedGroups groups. A
	// report shows maxGroups groups.
	maxComparedGroups, maxComparedPaths, maxGroups = 16, 8, 20
)

// Work is a group of edits that belong together, going by their times and paths.
type Work struct {
	Start time.Time `json:"start"`
	End   time.Time `json:"end"`
	Files []File    `json:"files"`
}

// File is a file that an agent wrote.
type File struct {
	// Path is relative to the checkout's root, if the file is inside it.
	Path  string `json:"path"`
	Edits int    `json:"edits"`
	// Rank is the file's PageRank in the import graph, and Position is its position by rank, starting at 1. Both are
	// zero if the file is not in the graph.
	Rank     float64 `json:"rank,omitempty"`
	Position int     `json:"place,omitempty"`
	InCycle  bool    `json:"in_cycle,omitempty"`
}

// editGroup is a [Work] that is being collected. edits counts the edits of each path, and latest holds the paths that
// most recently joined.
type editGroup struct {
	start, end time.Time
	edits      map[*writtenPath]int
	latest     []*writtenPath
}

// writtenPath is a path that an agent has written. group is the group of its latest edit.
type writtenPath struct {
	name string
	// words holds the sorted ids of the words in the path.
	words []int
	group *editGroup
}

// grouper sorts edits into groups by their times and paths.
type grouper struct {
	root  string
	paths map[string]*writtenPath
	// words gives each word of a path an id.
	words map[string]int
	// recent is ordered by the time of each group's last edit.
	recent []*editGroup
	// dropped counts the groups that have been pushed out of recent.
	dropped int
}

func newGrouper(root string) *grouper {
	return &grouper{root: root, paths: map[string]*writtenPath{}, words: map[string]int{}}
}

// path returns the shared writtenPath for a path, and creates it on first use.
func (g *grouper) path(fullPath string) *writtenPath {
	if cached := g.paths[fullPath]; cached != nil {
		return cached
	}
	path := &writtenPath{name: relativePath(g.root, fullPath)}
	for word := range strings.FieldsFuncSeq(strings.ToLower(path.name), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		if g.words[word] == 0 {
			g.words[word] = len(g.words) + 1
		}
		path.words = append(path.words, g.words[word])
	}
	slices.Sort(path.words)
	path.words, g.paths[fullPath] = slices.Compact(path.words), path
	return path
}

func relativePath(root, path string) string {
	if inside, err := filepath.Rel(root, path); err == nil && root != "" && filepath.IsLocal(inside) {
		path = inside
	}
	return filepath.ToSlash(filepath.Clean(path))
}

// add puts an edit into the most recent group that it fits, or else into a new group.
func (g *grouper) add(fullPath string, editTime time.Time) {
	path, groupIndex := g.path(fullPath), -1
	for i := len(g.recent) - 1; i >= max(0, len(g.recent)-maxComparedGroups) && groupIndex < 0 &&
		editTime.Sub(g.recent[i].end) <= joinWithin; i-- {
		if g.recent[i] == path.group || slices.ContainsFunc(g.recent[i].latest, path.resembles) {
			groupIndex = i
		}
	}
	target := &editGroup{}
	switch {
	case groupIndex >= 0:
		target = g.recent[groupIndex]
		g.recent = slices.Delete(g.recent, groupIndex, groupIndex+1)
	case len(g.recent) == maxGroups:
		g.recent, g.dropped = slices.Delete(g.recent, 0, 1), g.dropped+1
		fallthrough
	default:
		*target = editGroup{start: editTime, edits: map[*writtenPath]int{}}
	}
	target.edits[path]++
	if target.edits[path] == 1 {
		target.latest = append(target.latest[max(0, len(target.latest)+1-maxComparedPaths):], path)
	}
	target.end, path.group, g.recent = editTime, target, append(g.recent, target)
}

// resembles reports whether the Jaccard index of the words in two paths is above minSimilarity.
func (p *writtenPath) resembles(other *writtenPath) bool {
	var shared int
	for a, b := p.words, other.words; len(a) > 0 && len(b) > 0; {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			a, b, shared = a[1:], b[1:], shared+1
		}
	}
	return float64(shared) > minSimilarity*float64(len(p.words)+len(other.words)-shared)
}

// groups returns the groups of edits, latest first, and the number of older groups that were dropped. Within a group,
// the files that others depend on most come first.
func (g *grouper) groups(imports *Graph) (list []Work, earlier int) {
	ranked := imports.rankFiles(g.root)
	list = []Work{}
	for _, group := range slices.Backward(g.recent) {
		work := Work{Start: group.start, End: group.end}
		for path := range maps.Keys(group.edits) {
			file := ranked[path.name]
			file.Path, file.Edits = path.name, group.edits[path]
			work.Files = append(work.Files, file)
		}
		slices.SortFunc(work.Files, func(a, b File) int {
			return cmp.Or(cmp.Compare(b.Rank, a.Rank), cmp.Compare(b.Edits, a.Edits), cmp.Compare(a.Path, b.Path))
		})
		list = append(list, work)
	}
	return list, g.dropped
}
