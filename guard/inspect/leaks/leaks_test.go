package leaks

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestWordListIsSorted(t *testing.T) {
	if !slices.IsSorted(commonWords()) || strings.Trim(wordList, "abcdefghijklmnopqrstuvwxyz \n") != "" {
		t.Error("words.txt must be sorted words in lower case")
	}
}

// Each alphabet is tried at the shortest length that any format allows for it.
func TestRandomTokensAreNotTakenForPlaceholders(t *testing.T) {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	const draws = 100_000
	random := rand.New(rand.NewPCG(1, 2))
	for alphabet, length := range map[string]int{
		upper + "234567": 16, lower + upper + digits + "_-": 20, lower + upper + digits: 36, lower + upper: 34,
		digits + "abcdef": 32,
	} {
		missed, body := 0, make([]byte, length)
		for range draws {
			for i := range body {
				body[i] = alphabet[random.IntN(len(alphabet))]
			}
			if isPlaceholder(body) {
				missed++
			}
		}
		t.Logf("%d of %d with %d of %s", missed, draws, length, alphabet)
		if missed > draws/5000 {
			t.Error("more than 1 in 5,000 random tokens was mistaken for a placeholder")
		}
	}
}

func TestOrdinaryValues(t *testing.T) {
	for want, values := range map[bool]string{
		true: "eu-west-1 us-central1 europe-west4-a westeurope eastus2 ap-southeast-2 postgres Production DEBUG " +
			"admin 8080 3.12 " +
			"10.0.0.7 read-only en_US.UTF-8 Europe/Berlin /home/ann/notes https://api.example.com/v1 localhost:5432 " +
			"db.internal",
		false: "hunter2 swordfish sunshine Tr0ub4dor&3 correct-horse-battery-staple xkqzvbnm 48213977 my-secret " +
			"test-token " +
			"pOsTgReS https://hooks.example.com/t/9f8e7d6c5b4a https://ann:pw@example.com https://example.com/?k=1 " +
			"/Kq8ZpX2vN7rLw4T",
	} {
		for value := range strings.FieldsSeq(values) {
			if IsOrdinary(value) != want {
				t.Errorf("IsOrdinary(%q): want %v", value, want)
			}
		}
	}
}
