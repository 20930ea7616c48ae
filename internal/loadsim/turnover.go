package loadsim

// A Turnover says whose turn it is to be replaced.
type Turnover struct {
	due  float64
	next int
}

// Pass calls replace for a share of count, each in its turn.
func (t *Turnover) Pass(share float64, count int, replace func(n int)) {
	t.due += share * float64(count)
	for t.due >= 1 {
		t.due--
		replace(t.next)
		t.next = (t.next + 1) % count
	}
}
