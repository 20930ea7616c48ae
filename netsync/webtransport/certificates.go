package webtransport

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"sync"
	"time"
)

// A browser takes a certificate by its hash only if it is valid for at most 14 days. Each of ours is shown
// for a term, and is valid for longer at both ends, for a client whose clock is off.
const (
	term       = 6 * 24 * time.Hour
	clockSlack = 3 * 24 * time.Hour
)

// certificates are those that a server makes for itself. A client is told the hashes of this term's
// and the next, so that it can still dial when the term has ended.
type certificates struct {
	now func() time.Time

	mu sync.Mutex
	// since is when the term of the first began.
	since time.Time
	pair  [2]*tls.Certificate
}

func (c *certificates) upToDate() (pair [2]*tls.Certificate, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch age := c.now().Round(0).Sub(c.since); { // by the wall clock, as a client judges
	case age >= 2*term || age < -clockSlack/2:
		c.since, c.pair = c.now().Round(0), [2]*tls.Certificate{}
	case age >= term:
		c.since, c.pair = c.since.Add(term), [2]*tls.Certificate{c.pair[1]}
	}
	for n := range c.pair {
		if c.pair[n] == nil && err == nil {
			c.pair[n], err = newCertificate(c.since.Add(time.Duration(n) * term))
		}
	}
	return c.pair, err
}

func (c *certificates) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	pair, err := c.upToDate()
	return pair[0], err
}

func (c *certificates) hashes() (hashes [][]byte) {
	pair, _ := c.upToDate() // the handshake fails for the same reason
	for _, certificate := range pair {
		if certificate != nil {
			hash := sha256.Sum256(certificate.Certificate[0])
			hashes = append(hashes, hash[:])
		}
	}
	return hashes
}

func newCertificate(from time.Time) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "driftless"}, NotBefore: from.Add(-clockSlack), NotAfter: from.Add(term + clockSlack),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	if err != nil {
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{signed}, PrivateKey: key}, nil
}
