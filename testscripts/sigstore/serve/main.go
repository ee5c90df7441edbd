// Command serve runs a private Sigstore on the loopback port in $PORT, so that the real cosign can sign with it. It
// writes its trusted root to the file that its argument names.
package main

import (
	"log"
	"net/http"
	"os"
	"time"

	"mcpm/testscripts/sigstore"
)

func main() {
	authority := sigstore.New()
	if err := os.WriteFile(os.Args[1], authority.TrustedRoot(), 0o600); err != nil {
		log.Fatal(err)
	}
	server := http.Server{
		Addr: "127.0.0.1:" + os.Getenv("PORT"), Handler: authority.Handler(), ReadHeaderTimeout: time.Minute,
	}
	log.Fatal(server.ListenAndServe())
}
