package webtransport

import (
	"errors"
	"net"
	"net/netip"
	"sync"
)

// These bound the connections that have yet to show a ticket. From retryFrom of them on, each has to prove its address first.
const (
	maxWaiting, maxWaitingPerAddress = 1024, 64
	retryFrom                        = 32
)

var errLobbyFull = errors.New("too many connections have yet to show a ticket")

// lobby counts the connections that have yet to show a ticket. Those that have are bounded by the server's websockets.
type lobby struct {
	mu        sync.Mutex
	waiting   int
	byAddress map[netip.Prefix]int
}

// busy says whether a new connection has to prove its address.
func (l *lobby) busy(net.Addr) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.waiting >= retryFrom
}

// enter counts a connection in, if there is room for it. leave counts it out, once however often it is called.
func (l *lobby) enter(from net.Addr) (leave func(), err error) {
	var address netip.Addr
	if udp, ok := from.(*net.UDPAddr); ok {
		address = udp.AddrPort().Addr().Unmap()
	}
	// One customer has a whole /64 of IPv6.
	network, _ := address.Prefix(min(address.BitLen(), 64)) // it fails only for more bits than there are
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting >= maxWaiting || l.byAddress[network] >= maxWaitingPerAddress && !address.IsLoopback() {
		return nil, errLobbyFull
	}
	if l.byAddress == nil {
		l.byAddress = map[netip.Prefix]int{}
	}
	l.waiting++
	l.byAddress[network]++
	return sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiting--
		l.byAddress[network]--
		if l.byAddress[network] == 0 {
			delete(l.byAddress, network)
		}
	}), nil
}
