package command

import (
	"errors"
	"io"
	"regexp"
	"strings"
)

// ErrFailed ends a command whose verdict was negative, and that has said so.
var ErrFailed = errors.New("failed")

// Console is where a command writes.
type Console struct {
	Out, Err io.Writer
	// Line is the command's name and its arguments.
	Line []string
}

var secretInURL = regexp.MustCompile(`(://)[^ @/]*@|([?&][^ =&]*(?i:token|key|secret|pass|auth|sig)[^ =&]*=)[^ &]*`)

// Shown returns the command line without a token or any secret in a URL, since a report gets shared.
func (c *Console) Shown(token string) string {
	text := strings.Join(c.Line, " ")
	if token != "" {
		text = strings.ReplaceAll(text, token, "…")
	}
	return secretInURL.ReplaceAllString(text, "$1$2…")
}
