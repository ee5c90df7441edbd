package resource

import (
	"sync"

	"golang.org/x/sync/errgroup"
)

// maxParallel limits how many resources are asked about at once.
const maxParallel = 8

// Gather calls gather for each name in parallel. It returns the results by name, and the first error.
func Gather[T any](names []string, gather func(name string) (T, error)) (map[string]T, error) {
	var mutex sync.Mutex
	all := make(map[string]T, len(names))
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for _, name := range names {
		group.Go(func() error {
			result, err := gather(name)
			mutex.Lock()
			defer mutex.Unlock()
			all[name] = result
			return err
		})
	}
	return all, group.Wait()
}
