package main

func Example() {
	main()
	// Output:
	// region 1 takes over the ship
	// region 1 takes over the passenger
	// region 0 takes over the ship
	// region 0 takes over the passenger
}
