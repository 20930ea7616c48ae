// Package region is the game that the commands run on each worker of a mesh:
// walkers and ships that cross its borders, and a player for each client.
package region
