package main

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/driftless/driftless/internal/session"
)

// proxies holds the addresses whose X-Forwarded-For is believed.
type proxies []netip.Prefix

func parseProxies(flags []string) (p proxies, err error) {
	for _, text := range flags {
		network, err := netip.ParsePrefix(text)
		if address := session.ParseAddress(text); address.IsValid() {
			network = netip.PrefixFrom(address, address.BitLen())
		} else if err != nil {
			return nil, fmt.Errorf("--proxy is %q: it must be an IP address or a range, such as 127.0.0.1 or 10.0.0.0/8", text)
		}
		p = append(p, network)
	}
	return p, nil
}

func (p proxies) contains(text string) bool {
	address := session.ParseAddress(text)
	return slices.ContainsFunc(p, func(network netip.Prefix) bool { return network.Contains(address) })
}

// client returns the address that a request came from. Each proxy adds its own client to
// the end of the header, so whatever comes before the last stranger may be forged.
func (p proxies) client(r *http.Request) string {
	from := r.RemoteAddr
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		if !p.contains(from) || hop == "" {
			break
		}
		from = strings.TrimSpace(hop)
	}
	return from
}

// forward gives a handler each request with its client's address.
func (p proxies) forward(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		forwarded := *r
		forwarded.RemoteAddr = p.client(r)
		next.ServeHTTP(w, &forwarded)
	})
}
