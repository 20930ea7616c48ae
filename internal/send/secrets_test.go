package send

import (
	"reflect"
	"strings"
	"testing"
)

// The transcripts are as in TestAudienceTranscripts. At "bring" the client arrives with the component from another sender.
func TestABroughtSecretIsWithdrawn(t *testing.T) {
	for name, transcript := range map[string]string{
		"at once": `
			wait  |
			bring | removed
			wait  |`,
		"after a break before the next snapshot": `
			set 1        |
			bring, leave |
			resume       | removed`,
		"after a break that outlasts the settling": `
			set 1  |
			leave  |
			bring  |
			settle |
			resume | removed`,
		"again, if the client has read nothing from this sender": `
			set 1   |
			bring   | removed
			leave   |
			restart | removed`,
	} {
		t.Run(name, func(t *testing.T) {
			p := newPrivateRig(t)
			p.client.Numbered = true
			eachLine(transcript, func(cells []string) {
				p.send(func() { p.run(t, strings.Split(cells[0], ", ")) })
				expect(t, cells[0], strings.Join(p.client.keys, " "), cells[1])
			})
		})
	}
}

func TestASecretGoesOnToAThirdSenderBeforeItsEntityHasBeenSent(t *testing.T) {
	p, brought := newPrivateRig(t), Secrets{"purse": {7}}
	p.send(func() {})
	p.client.AssumeSecrets(brought)
	if got := p.client.Secrets(); !reflect.DeepEqual(got, brought) {
		t.Errorf("the secrets are %v, want %v", got, brought)
	}
}
