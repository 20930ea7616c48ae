package loadsim

import (
	"cmp"
	"errors"
	"io"
	"net"
	"time"

	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

// QUIC is package webtransport, for a command that links it. This package does not, so a game's load command need not.
type QUIC struct {
	Listen func(*netsync.Server) (io.Closer, error)
	Enable func(client *netsync.Client, listenPacket func() (net.PacketConn, error))
}

func (s *Scenario) validateTransport() error {
	if s.Datagrams && !s.Virtual && s.QUIC == nil {
		return errors.New("--transport webtransport needs --virtual here: for real datagrams, have the bot call webtransport.Enable")
	}
	return nil
}

// datagramLink is the link of a run with datagrams. Unless it says otherwise, it reorders and repeats a fifth as many as it loses.
func (s *Scenario) datagramLink() nettest.Link {
	link := s.Link
	link.Reorder, link.Repeat = cmp.Or(link.Reorder, link.Loss/5), cmp.Or(link.Repeat, link.Loss/5)
	return link
}

func (s *Scenario) virtualLink() nettest.Link {
	if !s.Datagrams {
		return s.Link
	}
	link := s.datagramLink()
	link.Datagrams = true
	return link
}

// transportWarmUp is how long clients take to move to datagrams, with a second try.
func (s *Scenario) transportWarmUp() time.Duration {
	if !s.Datagrams {
		return 0
	}
	return 2*time.Second + 8*s.Link.Latency
}

// OfferDatagrams has the site's server offer them, if the run uses them.
func (s *Site) OfferDatagrams(server *netsync.Server) (err error) {
	if s.run.Datagrams {
		s.datagrams, err = s.run.QUIC.Listen(server)
	}
	return err
}
