/* Records that the kernel did not write, in the layout of the sampler's attributes. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "sample/record.h"
#include "sample/sink.h"

/* An MMAP for the kernel and for each module. If text_end is 0, so is the kernel's length. */
struct error *synthesize_kernel(struct record_sink *sink, uint64_t id, uint64_t text_end);
/* A COMM for each thread of a running process, and an MMAP2 for each executable mapping. */
struct error *synthesize_process(struct record_sink *sink, uint64_t id, pid_t pid);
/* The MMAP2 alone, at a time. */
struct error *synthesize_mappings(struct record_sink *sink, uint64_t id, pid_t pid,
				  uint64_t time_ns);
/* Replaces the buffer's content with a LOST_SAMPLES. */
void synthesize_loss(struct buffer *record, uint64_t id, uint64_t lost);
/* The same with a sample that has a period and a call chain. Without a chain its address is 0. */
void synthesize_sample(struct buffer *record, const struct record *sample);
