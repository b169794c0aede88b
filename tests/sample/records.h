/* Builds records for tests, field by field. */
#pragma once

#include "base/buffer.h"
#include "sample/record.h"

#define PAIR(low, high) (pair_of((uint32_t)(low), (uint32_t)(high)))
#define PUT(buffer, ...)                                      \
	buffer_add(buffer, (const uint64_t[]){ __VA_ARGS__ }, \
		   sizeof((const uint64_t[]){ __VA_ARGS__ }))

/* Two 32-bit fields as one word. */
static inline uint64_t pair_of(uint32_t first, uint32_t second)
{
	uint32_t fields[] = { first, second };
	uint64_t word;

	memcpy(&word, fields, sizeof(word));
	return word;
}

/* The decoder goes by the size that it is given, so the header's is left 0. */
static inline void begin_record(struct buffer *bytes, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	buffer_clear(bytes);
	buffer_add(bytes, &header, sizeof(header));
}

static inline void put_text(struct buffer *bytes, const char *text)
{
	buffer_puts(bytes, text);
	buffer_repeat(bytes, '\0', 8 - bytes->count % 8);
}

static inline void add_attr(struct decoder *decoder, struct perf_event_attr attr, uint64_t id)
{
	decoder_add_id(decoder, decoder_add_attr(decoder, &attr, sizeof(attr), "event"), id);
}
