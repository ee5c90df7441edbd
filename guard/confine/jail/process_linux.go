package jail

import (
	"bytes"
	"fmt"
	"iter"
	"os"
	"strconv"
)

// process holds the ids of a process, its parent and its process group.
type process struct{ id, parent, group int }

// readProcess reads a process's ids from /proc. ok is false if the process is gone, or if its group is 0 or 1, since a
// signal to such a group would reach other processes.
func readProcess(id int) (found process, ok bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(id) + "/stat")
	if err != nil {
		return process{}, false
	}
	// The process chooses the name that precedes these fields, and the name may contain parentheses.
	fields := stat[bytes.LastIndexByte(stat, ')')+1:]
	var state string
	found.id = id
	_, err = fmt.Sscan(string(fields), &state, &found.parent, &found.group)
	return found, err == nil && found.group > 1
}

func processes() iter.Seq[process] {
	return func(yield func(process) bool) {
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			id, err := strconv.Atoi(entry.Name())
			if err != nil {
				continue
			}
			if found, ok := readProcess(id); ok && !yield(found) {
				return
			}
		}
	}
}

// isDescendant reports whether a process or thread descends from ancestor.
func isDescendant(id, ancestor int) bool {
	found, ok := readProcess(id)
	return ok && (found.parent == ancestor || isDescendant(found.parent, ancestor))
}
