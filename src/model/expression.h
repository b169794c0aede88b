/*
 * The language of formulas, for sets, users' columns and vendor metrics:
 *
 *	100 * [branch-misses] / max(1, [branches])
 *	$1 = [a] + [b]; [a] / $1 if $1 > 0 else 0
 *
 * The operators are perf's, loosest first: A if C else B, |, ^, &, < >, + -, * / %, unary minus.
 * "or" and "and" stand for | and &, and there are also <= and >=.
 * The functions are min, max and d_ratio. An event's name stands in square brackets. "seconds" is
 * the interval, and "clock_ns" the time that the row's counters were watching: a task's CPU time,
 * or the interval times the number of CPUs. The caller says what any other name means.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

#define EXPRESSION_STEPS_MAX 4096
#define EXPRESSION_EVENTS_MAX 256

enum operation {
	OP_NUMBER,
	OP_EVENT,
	OP_SECONDS,
	OP_CLOCK,
	OP_UNKNOWN, /* only while parsing: an error, unless its branch is not taken */
	OP_OR,
	OP_XOR,
	OP_AND,
	OP_AT_MOST,
	OP_AT_LEAST,
	OP_LESS,
	OP_GREATER,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_MODULO,
	OP_MAX,
	OP_MIN,
	OP_IF,
};

struct expression_step {
	enum operation operation;
	/* Earlier steps; for OP_IF the value, the condition and the alternative. */
	unsigned int operands[3];
	unsigned int event; /* an index into the events */
	double number;
};

/* No step is repeated or unused, and the last is the result. Constant parts are folded. */
struct expression {
	VEC(struct expression_step) steps;
	struct string_list events; /* in order of appearance; the caller may replace them */
};

/*
 * Gives the expression that a name stands for, to be freed; or NULL if it has no value. Names
 * come without escapes, and with slashes for perf's @: "tma_retiring", "#smt_on", "cpu/x,inv/",
 * "has_event(cycles-t)".
 */
typedef char *expression_lookup_fn(void *context, const char *name);

/* The lookup may be NULL. The result needs its deinit after a failure too. */
struct error *expression_parse(const char *text, expression_lookup_fn *lookup, void *context,
			       struct expression *out);
void expression_deinit(struct expression *expression);
#define AUTO_EXPRESSION __attribute__((cleanup(expression_deinit)))
/* A text that parses to the same without a lookup, to be freed. */
char *expression_text(const struct expression *expression);

/* Of an operation with two operands. Not finite for a divisor of 0. */
double operation_apply(enum operation operation, double a, double b);
