package main

func Example() {
	main()
	// Output:
	// the passenger is in the world
	// the origin shifts
	// the passenger is in the ship
	// the passenger is in the lift
	// the origin shifts
	// the passenger is in the ship
	// the passenger is in the world
	// it was never drawn faster than 6 units a second
}
