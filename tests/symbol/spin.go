// spin DEPTH STEPS: counts in a function without a frame, below DEPTH calls, in a goroutine.
package main

import (
	"os"
	"strconv"
)

var sum int

//go:noinline
func leaf(steps int) {
	for i := 0; i < steps; i++ {
		sum += i
	}
}

//go:noinline
func descend(depth, steps int) int {
	var room [64]int
	room[depth%len(room)] = depth
	if depth > 1 {
		return descend(depth-1, steps) + room[steps%len(room)]
	}
	leaf(steps)
	return room[1]
}

//go:noinline
func worker(depth, steps int, done chan int) {
	done <- descend(depth, steps)
}

func main() {
	depth, _ := strconv.Atoi(os.Args[1])
	steps, _ := strconv.Atoi(os.Args[2])
	done := make(chan int)
	go worker(depth, steps, done)
	<-done
}
