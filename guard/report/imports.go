package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"mcpm/spec/remedy"
)

// maxImportLines limits the length of the edge list that [ParseGraph] reads.
const maxImportLines = 500_000

// Graph records which files import which.
type Graph struct {
	names []string
	// imports holds, for each file, the sorted indexes of the files that it imports.
	imports [][]int
}

// ParseGraph parses an edge list. Each line names a file and a file that it imports, separated by "->", a tab, a
// comma or spaces.
func ParseGraph(text string) (*Graph, error) {
	if strings.Count(text, "\n") > maxImportLines {
		return nil, remedy.With(fmt.Errorf("it has more than %d lines, the most that mcpm reads", maxImportLines),
			"List only the imports of the project's own files")
	}
	graph, indexes := &Graph{}, map[string]int{}
	indexOf := func(name string) int {
		name = strings.Trim(name, ` "`)
		if _, found := indexes[name]; !found {
			indexes[name] = len(graph.names)
			graph.names, graph.imports = append(graph.names, name), append(graph.imports, nil)
		}
		return indexes[name]
	}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		pair := strings.Fields(line)
		for _, separator := range []string{",", "\t", "->"} {
			if strings.Contains(line, separator) {
				pair = strings.Split(line, separator)
			}
		}
		if len(pair) != 2 || strings.TrimSpace(pair[0]) == "" || strings.TrimSpace(pair[1]) == "" {
			return nil, remedy.With(fmt.Errorf("line %d is not two files", i+1),
				"Write each import on a line, as in src/a.go -> src/b.go")
		}
		from, to := indexOf(pair[0]), indexOf(pair[1])
		graph.imports[from] = append(graph.imports[from], to)
	}
	for file, imported := range graph.imports {
		slices.Sort(imported)
		graph.imports[file] = slices.Compact(imported)
	}
	return graph, nil
}

// rankFiles returns each file's rank and whether it is in a cycle, keyed by its path relative to root.
func (g *Graph) rankFiles(root string) map[string]File {
	if g == nil {
		return nil
	}
	ranks, cyclic := g.pageRank(), g.inCycles()
	order := make([]int, len(ranks))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(ranks[b], ranks[a]) })
	ranked := make(map[string]File, len(order))
	for position, file := range order {
		ranked[relativePath(root, g.names[file])] = File{Rank: ranks[file], Position: position + 1, InCycle: cyclic[file]}
	}
	return ranked
}

// pageRank returns each file's PageRank, which is high for a file that many important files import.
func (g *Graph) pageRank() []float64 {
	const damping, rounds, tolerance = 0.85, 50, 1e-6
	count := float64(len(g.names))
	ranks := slices.Repeat([]float64{1 / count}, len(g.names))
	for round, change := 0, 1.0; round < rounds && change > tolerance; round++ {
		// dangling is the rank of the files that import nothing, which is shared among all files.
		next, dangling := make([]float64, len(ranks)), 0.0
		for file, imported := range g.imports {
			if len(imported) == 0 {
				dangling += ranks[file]
			}
			for _, other := range imported {
				next[other] += ranks[file] / float64(len(imported))
			}
		}
		change = 0
		for file := range next {
			next[file] = (1-damping)/count + damping*(next[file]+dangling/count)
			change += math.Abs(next[file] - ranks[file])
		}
		ranks = next
	}
	return ranks
}

// inCycles marks the files in a strongly connected component of two or more files, using Tarjan's algorithm.
func (g *Graph) inCycles() []bool {
	index, low := make([]int, len(g.names)), make([]int, len(g.names))
	onStack, cyclic := make([]bool, len(g.names)), make([]bool, len(g.names))
	var stack []int
	var visited int
	var visit func(file int)
	visit = func(file int) {
		visited++
		depth := len(stack)
		index[file], low[file], onStack[file], stack = visited, visited, true, append(stack, file)
		for _, other := range g.imports[file] {
			if index[other] == 0 {
				visit(other)
			}
			if onStack[other] {
				low[file] = min(low[file], low[other])
			}
		}
		if low[file] == index[file] {
			for _, member := range stack[depth:] {
				onStack[member], cyclic[member] = false, len(stack) > depth+1
			}
			stack = stack[:depth]
		}
	}
	for file := range g.names {
		if index[file] == 0 {
			visit(file)
		}
	}
	return cyclic
}
