package plan

import (
	"testing"

	"mcpm/plan/resource"
)

func TestEveryObserverIsAReviewer(t *testing.T) {
	for _, observer := range implementing[resource.Observer](newKinds()) {
		if _, ok := observer.(resource.Reviewer); !ok {
			t.Errorf("%T has no Review method, so a review would call its Diff with nothing observed", observer)
		}
	}
}
