package session

import (
	"net/netip"
	"strings"
)

var (
	// sharedSpace is where carriers, clouds and VPNs put their own machines (RFC 6598).
	sharedSpace = netip.MustParsePrefix("100.64.0.0/10")
	// translatedSpace holds an IPv4 client's address in its last four bytes (RFC 6052).
	translatedSpace = netip.MustParsePrefix("64:ff9b::/96")
)

// ParseAddress reads an IP address as a server or its middleware may write it:
// with or without a port, brackets or a zone. An IPv4 address that is wrapped in
// an IPv6 one comes out as IPv4. The result is invalid if the text is no address.
func ParseAddress(text string) netip.Addr {
	text = strings.TrimSpace(text)
	address := parseHost(text)
	if colon := strings.LastIndexByte(text, ':'); !address.IsValid() && colon >= 0 && isPort(text[colon+1:]) {
		address = parseHost(text[:colon])
	}
	if translatedSpace.Contains(address) {
		return netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address
}

func parseHost(host string) netip.Addr {
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		host = host[1 : len(host)-1]
	}
	address, _ := netip.ParseAddr(host) // it is invalid after an error
	return address.WithZone("").Unmap()
}

func isPort(text string) bool { return strings.Trim(text, "0123456789") == "" }

// networkOf returns what one subscriber holds, an IPv4 address or an IPv6 /64.
func networkOf(address netip.Addr) netip.Prefix {
	network, _ := address.Prefix(min(address.BitLen(), 64)) // the length fits the address
	return network
}

// isPublic is false where a proxy may be, which has many households behind it.
func isPublic(network netip.Prefix) bool {
	address := network.Addr()
	return address.IsGlobalUnicast() && !address.IsPrivate() && !sharedSpace.Contains(address)
}
