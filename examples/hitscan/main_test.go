package main

func Example() {
	main()
	// Output:
	// shots: 20
	// hits in the present: 0
	// hits as the shooter saw them: 20
}
