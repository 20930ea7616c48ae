package web_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/driftless/driftless/netsync/web"
)

func request(h http.Handler, method, path, etag string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, path, nil)
	r.Header.Set("If-None-Match", etag)
	h.ServeHTTP(w, r)
	return w
}

var reference = regexp.MustCompile(`(?:from |src=|href=)"([^"]+)"`)

// crawl fetches a file and all that it refers to, and returns how many that is.
func crawl(t *testing.T, h http.Handler, start string) int {
	t.Helper()
	seen := map[string]bool{start: true}
	for queue := []*url.URL{{Path: start}}; len(queue) > 0; queue = queue[1:] {
		w := request(h, http.MethodGet, queue[0].Path, "")
		if kind := w.Header().Get("Content-Type"); w.Code != http.StatusOK || strings.HasSuffix(queue[0].Path, ".js") != strings.Contains(kind, "javascript") {
			t.Errorf("%v gives status %d and type %q", queue[0], w.Code, kind)
		}
		for _, match := range reference.FindAllStringSubmatch(w.Body.String(), -1) {
			if next, err := queue[0].Parse(match[1]); err != nil || next.Host != "" {
				t.Errorf("%v refers to %s, which is elsewhere", queue[0], match[1])
			} else if !seen[next.Path] {
				seen[next.Path], queue = true, append(queue, next)
			}
		}
	}
	return len(seen)
}

func TestEverythingIsServedUnderAnyPrefix(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/js/lib/", web.Client())
	mux.Handle("/debug/", http.StripPrefix("/debug", web.Viewer()))
	client, viewer := crawl(t, mux, "/js/lib/driftless.js"), crawl(t, mux, "/debug/")
	if client < 10 || viewer < client+10 || crawl(t, web.Viewer(), "/") != viewer {
		t.Errorf("the client has %d files, and the viewer %d", client, viewer)
	}
}

func TestNothingElseIsServed(t *testing.T) {
	for _, path := range []string{"/package.json", "/handler.go", "/viewer", "/viewer/", "/client/", "/viewer/index.html", "/viewer/../doc.go", "/client/../viewer/main.js"} {
		for _, h := range []http.Handler{web.Viewer(), web.Client()} {
			if w := request(h, http.MethodGet, path, ""); w.Code != http.StatusNotFound {
				t.Errorf("%s gives status %d", path, w.Code)
			}
		}
	}
	if w := request(web.Viewer(), http.MethodPost, "/", ""); w.Code != http.StatusMethodNotAllowed {
		t.Errorf("a POST gives status %d", w.Code)
	}
}

func TestAnUnchangedFileIsNotSentAgain(t *testing.T) {
	etag := request(web.Client(), http.MethodGet, "/driftless.js", "").Header().Get("ETag")
	same, other := request(web.Client(), http.MethodGet, "/driftless.js", etag), request(web.Client(), http.MethodGet, "/clock.js", etag)
	if same.Code != http.StatusNotModified || other.Code != http.StatusOK {
		t.Errorf("the same file gives status %d, and another %d", same.Code, other.Code)
	}
}

func TestThePageMayLoadNothingFromElsewhere(t *testing.T) {
	if policy := request(web.Viewer(), http.MethodGet, "/", "").Header().Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'self';") {
		t.Errorf("the policy is %q", policy)
	}
}
