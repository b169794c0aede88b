/* How to get from a function's registers to its caller's, at one address. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Registers have DWARF's numbers. */
enum {
	X86_64_RBX = 3,
	X86_64_RBP = 6,
	X86_64_RSP = 7,
	X86_64_RIP = 16,
	ARM64_X19 = 19,
	ARM64_FP = 29,
	ARM64_LR = 30,
	ARM64_SP = 31,
	UNWIND_REGISTERS = 32,
	/* The canonical frame address: the caller's stack pointer. */
	UNWIND_CFA = UNWIND_REGISTERS,
};

/* As masks: the registers that a call leaves as they were. */
#define X86_64_CALLEE_SAVED (1U << X86_64_RBX | 1U << X86_64_RBP | 0xfU << 12)
#define ARM64_CALLEE_SAVED (0x7ffU << ARM64_X19)
#define UNWIND_SAVED_MAX 12

/* A register plus an offset; or, if it loads, the word at that address plus an addend. */
struct unwind_value {
	uint8_t base;
	bool loads;
	int32_t offset, addend;
};

enum unwind_kind {
	UNWIND_NO_RULE,
	UNWIND_CALL,
	UNWIND_SIGNAL,	      /* the caller was interrupted, so its address follows no call */
	UNWIND_OUTERMOST,     /* there is no caller */
	UNWIND_FRAME_POINTER, /* generated code: there is no table, but it keeps frame pointers */
};

/* The instruction whose last byte is at an address, which a return address follows. */
struct call_site {
	enum { CALL_NONE, CALL_DIRECT, CALL_INDIRECT } kind;
	int32_t callee; /* of a direct one, from the return address */
};

struct unwind_rule {
	enum unwind_kind kind;
	struct call_site call; /* known for binaries, with or without a rule */
	struct unwind_value cfa, return_address;
	bool keeps_frame_pointer; /* although the CFA is not found by it, as in Go */
	uint32_t count;
	struct saved_register {
		uint8_t number;
		struct unwind_value value;
	} saved[UNWIND_SAVED_MAX]; /* the other callee-saved ones keep their values */
};

static inline struct unwind_value unwind_sum(uint8_t base, int32_t offset)
{
	return (struct unwind_value){ .base = base, .offset = offset };
}

static inline struct unwind_value unwind_load(uint8_t base, int32_t offset)
{
	return (struct unwind_value){ .base = base, .loads = true, .offset = offset };
}

static inline void unwind_rule_save(struct unwind_rule *rule, uint8_t number,
				    struct unwind_value value)
{
	rule->saved[rule->count++] = (struct saved_register){ number, value };
}
