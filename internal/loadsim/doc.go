// Package loadsim runs a game's bots against a server, and measures them. It is all of netsync/load
// and of "headless run" but their games and their flags.
//
// A [Scenario] says how many bots play and where, and a [Game] what they do. [Plan.Play] runs them, in real
// time (realtime.go) or in virtual time (virtual.go). Each bot is a client (client.go) with a gauge that
// times what it hears (gauge.go). All but the observer are light: they decode everything, and draw only a
// few entities.
//
// Its parts: measure has the figures and the verdict, observe finds the worst moments in the observer's
// frames, report presents them, and command is the command line that its users share.
package loadsim
