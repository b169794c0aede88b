/* The kernel's records, taken apart. The bytes are untrusted, in our byte order, and unaligned. */
#pragma once

#include "base/buffer.h"
#include "base/scanner.h"
#include "model/machine.h"
#include "sample/decoder.h"
#include "symbol/mapping.h"

#include <sys/types.h>

/* A run of 64-bit words within a record. */
struct words {
	const unsigned char *bytes;
	size_t count;
};

static inline uint64_t words_at(struct words words, size_t index)
{
	uint64_t word;

	memcpy(&word, words.bytes + index * sizeof(word), sizeof(word));
	return word;
}

/* Counter values, of one event or of a group; see reading_at. */
struct readings {
	size_t count;
	uint64_t format;
	struct words words;
};

/* Totals since the counter was opened. What the format lacks is 0. */
struct reading {
	uint64_t value, enabled_ns, running_ns, id, lost;
};

struct reading reading_at(const struct readings *readings, size_t index);

struct sample_body {
	uint64_t ip;
	uint64_t address;
	uint64_t period; /* if the record has none, attr_fixed_period's */
	struct readings readings;
	struct words callchain; /* innermost first, with PERF_CONTEXT_* markers */
	size_t callchain_limit; /* a chain of this many addresses was cut off there */
	struct scanner rest;	/* the fields after it */
};

/* A task's registers in user mode, and the top of its stack. */
struct user_state {
	uint64_t abi;
	struct words registers; /* one for each bit of sample_regs_user */
	const unsigned char *stack;
	size_t stack_size;
};

static inline bool attr_copies_stack(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_REGS_USER &&
	       attr->sample_type & PERF_SAMPLE_STACK_USER;
}

/* MMAP and MMAP2. */
struct mmap_body {
	struct mapping mapping;
	bool executable;
};

struct ksymbol_body {
	uint64_t start;
	uint32_t length;
	bool removed;
	const char *name;
};

/* FORK and EXIT. */
struct parent_body {
	pid_t pid, tid;
};

/* It points into the bytes that it was decoded from. */
struct record {
	uint32_t type;
	uint16_t misc;
	int attr; /* an index into the decoder's attrs; NO_ID if the record does not tell */
	/* The subject of the record, if it has one, or else who was running. NO_ID if unknown. */
	pid_t pid, tid;
	int cpu;	  /* NO_ID if unknown */
	uint64_t time_ns; /* 0 if unknown */
	uint64_t id;	  /* 0 if unknown */
	union {
		struct sample_body sample;
		struct mmap_body mmap;
		struct ksymbol_body ksymbol;
		struct parent_body parent;
		struct readings read; /* READ */
		const char *comm;     /* COMM */
		uint64_t lost;	      /* LOST and LOST_SAMPLES */
	};
};

/*
 * size is the whole record's, header included. False if it is too short for its fields. Of a type
 * not named above only the common fields are filled in, and of perf's own (from 64) only type and
 * misc. A sample whose id is unknown has attr NO_ID and nothing else; the profile ignores it.
 */
bool record_decode(const struct decoder *decoder, const void *bytes, size_t size,
		   struct record *out);
/* False if the sample has none, as a kernel thread's has not. */
bool record_user_state(const struct perf_event_attr *attr, const struct record *sample,
		       struct user_state *out);
/* Puts the buffer's length in the header that it begins with. */
void record_set_size(struct buffer *record);
/* Makes a copy of a sample's bytes that ends with a call chain in place of its own. */
void record_replace_callchain(struct buffer *out, const void *bytes, struct words own,
			      struct words chain);
/* The time alone, which is quicker; 0 if there is none. */
uint64_t record_time(const struct decoder *decoder, const void *bytes, size_t size);
