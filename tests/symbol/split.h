/* A workload that spends 75% of its time in one function and 25% in another. */
#pragma once

/* The tests give these other names, to stand for C++ and Rust. */
#ifndef HOT
#define HOT hot_function
#define COLD cold_function
#endif

typedef void spin_fn(unsigned long steps);

spin_fn HOT, COLD;

/* The same code, equally aligned, so that a step takes equally long in both. */
#define SPIN_CODE_SIZE 64
