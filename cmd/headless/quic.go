package main

import (
	"io"
	"net"

	"github.com/driftless/driftless/internal/loadsim"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/webtransport"
)

// realDatagrams gives a run package webtransport.
var realDatagrams = &loadsim.QUIC{
	Listen: func(server *netsync.Server) (io.Closer, error) {
		listener, err := webtransport.Listen(server, nil)
		if err != nil {
			return nil, err
		}
		return listener, nil
	},
	Enable: func(client *netsync.Client, listenPacket func() (net.PacketConn, error)) {
		webtransport.Enable(client, &webtransport.ClientConfig{ListenPacket: listenPacket})
	},
}
