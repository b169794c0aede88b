/* cmocka, with the headers that it expects before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

#include "base/error.h"

#define TEST(name) static void name(void **state UNUSED)

#define assert_near(actual, expected, tolerance)                                       \
	do {                                                                           \
		double actual_ = (double)(actual), expected_ = (double)(expected);     \
		if (!(fabs(actual_ - expected_) <= (tolerance)))                       \
			fail_msg("%s is %.9g, not %.9g", #actual, actual_, expected_); \
	} while (0)

#define assert_ok(call)                                          \
	do {                                                     \
		struct error *error_ = (call);                   \
		if (error_)                                      \
			fail_msg("%s: %s", #call, error_->text); \
	} while (0)

/* For main to return. cmocka's own skip() speaks TAP that automake takes for a failure. */
static inline int skip_all(const char *reason)
{
	print_message("1..0 # SKIP %s\n", reason);
	return 0;
}

/* A seeded generator (xorshift), so that a failing property test fails again. */
static inline uint64_t random_next(uint64_t *seed)
{
	*seed ^= *seed << 13;
	*seed ^= *seed >> 7;
	return *seed ^= *seed << 17;
}
