// The counterpart of examples/hello, on net/http with its defaults.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "where to listen")
	greeting := flag.String("greeting", "hello\n", "the answer to GET /")
	flag.Parse()

	// Given these, net/http neither sniffs the type nor sends a long reply in chunks.
	body := []byte(*greeting)
	needsHeaders := len(body) > 2048
	length := fmt.Sprint(len(body))

	http.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		if needsHeaders {
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			w.Header().Set("Content-Length", length)
		}
		w.Write(body)
	})
	http.HandleFunc("GET /{name}", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintf(w, "hello, %s\n", r.PathValue("name"))
	})

	door, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Fprintln(os.Stderr, "listening on", door.Addr())
	log.Fatal(http.Serve(door, nil))
}
