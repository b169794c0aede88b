/* A recording's header features and attributes: its events, CPU topology and build ids. */
#pragma once

#include "base/note.h"
#include "file/perfdata/format.h"
#include "model/events.h"
#include "sample/decoder.h"
#include "symbol/symbolizer.h"

/* The limits, which docs/formats.md states. EVENTS_MAX bounds the attributes. */
#define RECORDED_IDS_MAX (1U << 22)
#define RECORDED_CPUS_MAX 16384
#define SECTION_BYTES_MAX (64U << 20)

/* What perf stat would have printed with the event's counts. */
struct event_scale {
	name_t unit; /* may be NULL */
	double factor;
};

struct event_name {
	uint64_t id; /* one of the event's; 0 if it has none */
	name_t name;
};

struct metadata {
	struct decoder decoder;
	VEC(struct event_scale) scales;	  /* one for each attribute */
	VEC(struct event_name) described; /* a pipe may describe events before it adds them */
	struct machine *machine;
	struct symbolizer *symbolizer;
	name_t kernel_release;
	uint32_t cpu_count;
	uint64_t wall_minus_clock_ns; /* from a record's time to the epoch's; 0 if unknown */
	bool sampled;		      /* some event has a period, so perf stat did not make it */
	bool truncated, damaged;
	struct note_list notes; /* on the state of the file */
};

void metadata_init(struct metadata *metadata);
void metadata_deinit(struct metadata *metadata);

/* Each takes the offset of what it reads, for messages. */
struct error *metadata_add_attr(struct metadata *metadata, struct scanner attr, struct scanner ids,
				uint64_t offset);
bool metadata_wants_feature(uint64_t feature);
/* Samples can be read without any feature, so damage here only leaves a note. */
void metadata_add_feature(struct metadata *metadata, uint64_t feature, struct scanner body,
			  uint64_t offset);
void metadata_note_damage(struct metadata *metadata, uint64_t offset);
void metadata_note_truncation(struct metadata *metadata, uint64_t offset);
/* Ignores the records that describe nothing. */
struct error *metadata_add_record(struct metadata *metadata, const struct raw_record *record);

/*
 * perf stores no build ids when it compresses or writes to a pipe, and none for a binary that is
 * only ever a caller. On the machine that recorded, a binary then serves if it is the same inode
 * and has not changed since the first sample.
 */
void metadata_trust_unchanged_binaries(struct metadata *metadata, uint64_t sample_ns,
				       uint64_t modified_ns);
