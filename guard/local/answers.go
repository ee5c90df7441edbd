package local

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpm/guard/answers"
	"mcpm/providers/disk"
	"mcpm/providers/state"
)

const (
	// maxAnswerFiles limits the files for one server. The files for its earlier versions and settings are kept for a
	// rollback.
	maxAnswerFiles = 32
	// maxClients is how many kinds of client an apply learns answers for, and maxQuestions limits the questions of each.
	maxClients   = 4
	maxQuestions = 16
	// clientLifetime is how long a client counts as in use after its last session.
	clientLifetime = 30 * 24 * time.Hour
)

var (
	savedFormat  = disk.Format[answers.Saved]{Name: "file of answers", Version: answers.FormatVersion}
	clientFormat = disk.Format[answers.Client]{Name: "file of greetings", Version: answers.FormatVersion}
)

// AnswerStore implements [answers.Store] with one file for each value of Launch and each client. It takes no lock,
// because a lost write costs only one more start of the server.
type AnswerStore struct {
	Checkout state.Checkout
	Server   string
	// Launch is a digest of everything that the answers depend on, other than the client.
	Launch string
}

func (s AnswerStore) path(client string) string {
	return filepath.Join(s.Checkout.AnswersDir(s.Server), s.Launch+"-"+client+".json")
}

// Load implements [answers.Store].
func (s AnswerStore) Load(client string) answers.Saved {
	saved, _ := savedFormat.Load(s.path(client))
	return saved
}

// Save implements [answers.Store].
func (s AnswerStore) Save(client string, saved answers.Saved) {
	path := s.path(client)
	_ = savedFormat.Save(path, saved)
	removeAllButNewest(filepath.Dir(path), maxAnswerFiles)
}

// IsEmpty implements [answers.Store].
func (s AnswerStore) IsEmpty() bool {
	files, _ := os.ReadDir(s.Checkout.AnswersDir(s.Server))
	return !slices.ContainsFunc(files, func(file os.DirEntry) bool { return strings.HasPrefix(file.Name(), s.Launch) })
}

// SaveQuestion implements [answers.Store].
func (s AnswerStore) SaveQuestion(question answers.Question) {
	dir := s.Checkout.Home.GreetingsDir()
	path := filepath.Join(dir, question.Client+".json")
	client, _ := clientFormat.Load(path)
	isKnown := slices.ContainsFunc(client.Questions, func(q answers.Question) bool { return q.Key() == question.Key() })
	if isKnown || question.HasCursor() || len(client.Questions) >= maxQuestions {
		_ = os.Chtimes(path, time.Time{}, time.Now()) // The file's time tells RecentClients that the client is in use.
		return
	}
	client.FormatVersion, client.Questions = answers.FormatVersion, append(client.Questions, question)
	_ = clientFormat.Save(path, client)
	removeAllButNewest(dir, maxAnswerFiles)
}

// RecentClients returns the kinds of client that have most recently opened a session on this machine.
func RecentClients(home state.Home) (clients []answers.Client) {
	for _, file := range newestFirst(home.GreetingsDir()) {
		client, err := clientFormat.Load(filepath.Join(home.GreetingsDir(), file.Name()))
		if err == nil && len(client.Questions) > 0 && time.Since(file.ModTime()) < clientLifetime {
			clients = append(clients, client)
		}
	}
	return clients[:min(len(clients), maxClients)]
}

func removeAllButNewest(dir string, count int) {
	files := newestFirst(dir)
	for _, file := range files[min(len(files), count):] {
		_ = os.Remove(filepath.Join(dir, file.Name()))
	}
}

func newestFirst(dir string) (files []os.FileInfo) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}
