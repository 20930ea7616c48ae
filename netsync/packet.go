package netsync

// PacketType says what a [Packet] is. The types are those of a websocket.
type PacketType uint8

// The types of packet.
const ( // in the order of ws.Type, to which they are converted
	BinaryPacket PacketType = iota
	TextPacket
	PingPacket
	PongPacket
	ClosePacket
)

// Packet is one message on a [Line].
type Packet struct {
	Type PacketType
	// Data is the payload, or the reason of a close.
	Data []byte
	// Code is the websocket status of a close. 1006 says that the link broke.
	Code int
}
