package report

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	maxSpikes = 10
	// windowSize is how many of a tool's calls the next is compared with, and leastHistory how many it takes.
	windowSize, leastHistory = 30, 5
	// smoothing is the weight of the latest day.
	smoothing = 0.3
)

// Spike is a call, or a day, far above what came before it.
type Spike struct {
	Server string `json:"server"`
	// Tool is empty for a day.
	Tool  string    `json:"tool,omitempty"`
	Time  time.Time `json:"time"`
	Unit  string    `json:"unit"`
	Value int64     `json:"value"`
	Usual int64     `json:"usual"`
}

func (s Spike) ratio() float64 { return float64(s.Value) / float64(max(s.Usual, 1)) }

func (s *serverTally) addSpike(spike Spike) {
	s.spikes = append(s.spikes, spike)
	if len(s.spikes) > 4*maxSpikes {
		slices.SortStableFunc(s.spikes, func(a, b Spike) int { return cmp.Compare(b.ratio(), a.ratio()) })
		s.spikes = s.spikes[:maxSpikes]
	}
}

// window is the sizes of a tool's last calls. Its sums are whole numbers, so they do not drift.
type window struct {
	sizes            [windowSize]int64
	count            int
	sum, sumOfSquare int64
}

// add reports whether a size is three deviations above the mean of those before.
// It must be twice that mean too, since steady calls have hardly any deviation.
func (w *window) add(size int64) (usual int64, unusual bool) {
	if n := int64(min(w.count, windowSize)); n >= leastHistory && size*n > 2*w.sum {
		mean := float64(w.sum) / float64(n)
		usual, unusual = w.sum/n, float64(size) > mean+3*math.Sqrt(max(0, float64(w.sumOfSquare)/float64(n)-mean*mean))
	}
	oldest := &w.sizes[w.count%windowSize]
	w.count, w.sum, w.sumOfSquare = w.count+1, w.sum+size-*oldest, w.sumOfSquare+size*size-*oldest**oldest
	*oldest = size
	return usual, unusual
}

// busyDays compares each day that had calls with an exponential average of those before it.
func busyDays(use ServerUse) []Spike {
	var spikes []Spike
	var mean, variance float64
	for i, day := range use.Days {
		calls := float64(day.Calls)
		if i == 0 {
			mean = calls
		}
		if i >= leastHistory && calls > 2*mean && calls > mean+2*math.Sqrt(variance) {
			date, _ := time.Parse(time.DateOnly, day.Date)
			spikes = append(spikes, Spike{
				Server: use.Name, Time: date, Unit: "calls in a day", Value: day.Calls, Usual: int64(math.Round(mean)),
			})
		}
		mean, variance = mean+smoothing*(calls-mean), (1-smoothing)*(variance+smoothing*(calls-mean)*(calls-mean))
	}
	return spikes
}
