// Command webclient is an ordinary Go program for the tests. It gets a URL with the token in TOKEN, and prints the
// version of HTTP that it used and the reply.
package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
)

func main() {
	if err := get(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func get(url string) error {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("TOKEN"))
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	fmt.Print(reply.Proto, " ")
	_, err = io.Copy(os.Stdout, reply.Body)
	return err
}
