package npmregistry

import (
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
)

// Recording is a folder with the answers of a real registry. It lets a test lock and install real packages with no
// network.
type Recording string

// ServeHTTP replays a recorded answer, or answers 404.
func (r Recording) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	file, err := os.Open(r.file(request))
	if err != nil {
		http.Error(w, `{"error":"not recorded"}`, http.StatusNotFound)
		return
	}
	defer func() { _ = file.Close() }()
	content, err := gzip.NewReader(file)
	if err == nil {
		_, err = io.Copy(w, content)
	}
	if err != nil {
		panic(http.ErrAbortHandler)
	}
}

// From returns a handler that forwards each request to the registry at the given URL, adds the answer to the recording,
// and replays it.
func (r Recording) From(registry string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if err := r.record(strings.TrimSuffix(registry, "/"), request); err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		r.ServeHTTP(w, request)
	})
}

func (r Recording) record(registry string, request *http.Request) error {
	address := registry + request.URL.EscapedPath()
	upstream, err := http.NewRequestWithContext(request.Context(), http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(upstream)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode == http.StatusNotFound {
		return nil
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the registry answered %s", response.Status)
	}
	// The answer goes to a temporary file that is renamed once it is complete, because a client may cancel a request.
	file, err := os.CreateTemp(string(r), "partial-")
	if err != nil {
		return err
	}
	compressed, _ := gzip.NewWriterLevel(file, gzip.BestSpeed) // Only an unknown level is an error.
	_, err = io.Copy(compressed, response.Body)
	if err := errors.Join(err, compressed.Close(), file.Chmod(0o644), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), r.file(request))
}

func (r Recording) file(request *http.Request) string {
	return filepath.Join(string(r), fmt.Sprintf("%x.gz", sha256.Sum256([]byte(request.URL.Path))))
}
