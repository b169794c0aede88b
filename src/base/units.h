/* Units of time, and arithmetic on counts. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

/* -1, 0 or 1, for comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline double ns_to_seconds(uint64_t ns)
{
	return (double)ns / (double)NS_PER_S;
}

static inline uint64_t timespec_to_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline struct timespec ns_to_timespec(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
}

/* By how much the first exceeds the second; 0 if it does not. */
static inline uint64_t excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}

/* The nearest number that 64 bits hold. */
static inline uint64_t round_to_u64(double number)
{
	return number >= 0x1p64 ? UINT64_MAX : (uint64_t)round(fmax(number, 0));
}
