package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"regexp"
	"strings"
	"time"
)

var (
	//go:embed client/*.js
	clientFiles embed.FS
	//go:embed viewer
	viewerFiles embed.FS
)

// plainHost matches a host whose name can stand in a policy.
var plainHost = regexp.MustCompile(`^([\w.-]+)(:\d+)?$`)

// viewerPolicy lets the page load nothing, and connect nowhere, but to its own server. That may take datagrams at any port.
func viewerPolicy(host string) string {
	connect := "'self'"
	if parts := plainHost.FindStringSubmatch(host); parts != nil {
		connect += " https://" + parts[1] + ":*"
		if parts[1] == "localhost" {
			connect += " https://127.0.0.1:*"
		}
	}
	return "default-src 'self'; connect-src " + connect + "; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
}

// contentTypes is used in place of the system's MIME table, where a wrong entry
// for .js would stop a browser from running modules.
var contentTypes = map[string]string{
	".js":   "text/javascript; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".html": "text/html; charset=utf-8",
	".svg":  "image/svg+xml",
}

// Client returns a handler for the client's modules, of which a page imports
// driftless.js. It looks only at the last part of a path, so it can be mounted
// under any prefix.
func Client() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serveFile(w, r, clientFiles, "client/"+path.Base(r.URL.Path))
	})
}

// Viewer returns a handler for the viewer. Mount it at "/", or under a prefix
// with [http.StripPrefix]. The page connects to the websocket at "ws" beside
// it, and passes on its own query key "token".
func Viewer() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch name := strings.TrimPrefix(r.URL.Path, "/"); {
		case name == "":
			w.Header().Set("Content-Security-Policy", viewerPolicy(r.Host))
			w.Header().Set("Referrer-Policy", "no-referrer")
			serveFile(w, r, viewerFiles, "viewer/index.html")
		case strings.HasPrefix(name, "client/"):
			serveFile(w, r, clientFiles, name)
		case path.Ext(name) == ".html":
			http.NotFound(w, r) // the page's relative links work only from the root
		default:
			serveFile(w, r, viewerFiles, name)
		}
	})
}

// serveFile makes a browser revalidate the file on each load, so that a page never
// mixes the modules of two versions.
func serveFile(w http.ResponseWriter, r *http.Request, files fs.FS, name string) {
	content, err := fs.ReadFile(files, name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		header.Set("Allow", "GET, HEAD")
		http.Error(w, "these files can only be read", http.StatusMethodNotAllowed)
		return
	}
	header.Set("Content-Type", contentTypes[path.Ext(name)])
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
