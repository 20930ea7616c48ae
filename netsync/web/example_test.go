package web_test

import (
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/web"
)

func Example() {
	world := ecs.NewWorld(20)
	defer world.Close()
	server, err := netsync.NewServer(world, nil)
	if err != nil {
		log.Fatal(err)
	}

	mux := http.NewServeMux()
	mux.Handle("/ws", server)
	mux.Handle("/driftless/", web.Client()) // a page imports /driftless/driftless.js
	mux.Handle("/", web.Viewer())

	for _, path := range []string{"/driftless/driftless.js", "/"} {
		response := httptest.NewRecorder()
		mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
		fmt.Println(response.Code, response.Header().Get("Content-Type"))
	}
	// Output:
	// 200 text/javascript; charset=utf-8
	// 200 text/html; charset=utf-8
}
