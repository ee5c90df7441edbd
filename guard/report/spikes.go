package report

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	maxSpikes = 10
	// A call is compared with its tool's last windowSize calls, once there are at least minHistory of them.
	windowSize, minHistory = 30, 5
	// smoothing is the weight of the latest day in the moving average.
	smoothing = 0.3
)

// Spike is a call, or a day, that is much larger than the ones before it.
type Spike struct {
	Server string `json:"server"`
	// Tool is empty if the spike is a day.
	Tool string    `json:"tool,omitempty"`
	Time time.Time `json:"time"`
	Unit string    `json:"unit"`
	// Value is the size of the call or the day in Unit, and Usual is the average of the earlier ones.
	Value int64 `json:"value"`
	Usual int64 `json:"usual"`
}

func (s Spike) ratio() float64 { return float64(s.Value) / float64(max(s.Usual, 1)) }

// addSpike records a spike. From time to time it drops all but the largest, which are all that a report shows.
func (s *serverTally) addSpike(spike Spike) {
	s.spikes = append(s.spikes, spike)
	if len(s.spikes) > 4*maxSpikes {
		slices.SortStableFunc(s.spikes, func(a, b Spike) int { return cmp.Compare(b.ratio(), a.ratio()) })
		s.spikes = s.spikes[:maxSpikes]
	}
}

// window holds the sizes of a tool's last calls. Its sums are integers, so they accumulate no rounding error.
type window struct {
	sizes             [windowSize]int64
	count             int
	sum, sumOfSquares int64
}

// add records a size, and reports whether it is three standard deviations above the mean of the earlier sizes. The size
// must also be twice that mean, because very regular calls have almost no deviation.
func (w *window) add(size int64) (usual int64, unusual bool) {
	if n := int64(min(w.count, windowSize)); n >= minHistory && size*n > 2*w.sum {
		mean := float64(w.sum) / float64(n)
		usual, unusual = w.sum/n, float64(size) > mean+3*math.Sqrt(max(0, float64(w.sumOfSquares)/float64(n)-mean*mean))
	}
	oldest := w.sizes[w.count%windowSize]
	w.sizes[w.count%windowSize] = size
	w.count++
	w.sum += size - oldest
	w.sumOfSquares += size*size - oldest*oldest
	return usual, unusual
}

// busyDays returns the days with far more calls than the exponential moving average of the earlier days that had calls.
func busyDays(use ServerUse) []Spike {
	var spikes []Spike
	var mean, variance float64
	for i, day := range use.Days {
		calls := float64(day.Calls)
		if i == 0 {
			mean = calls
		}
		if i >= minHistory && calls > 2*mean && calls > mean+2*math.Sqrt(variance) {
			date, _ := time.Parse(time.DateOnly, day.Date)
			spikes = append(spikes, Spike{
				Server: use.Name, Time: date, Unit: "calls in a day", Value: day.Calls, Usual: int64(math.Round(mean)),
			})
		}
		mean, variance = mean+smoothing*(calls-mean), (1-smoothing)*(variance+smoothing*(calls-mean)*(calls-mean))
	}
	return spikes
}
