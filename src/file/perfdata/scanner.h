/*
 * Reading perf's own structures, in the file's byte order. Past the end everything reads as zero
 * or empty and sets overrun, so one check after the last field is enough.
 */
#pragma once

#include "base/error.h"
#include "base/name.h"
#include "file/perfdata/format.h"

struct scanner {
	const unsigned char *at;
	size_t left;
	bool swapped;
	bool overrun;
};

/* What follows the record's header. */
struct scanner scanner_of_record(const struct raw_record *record);

/* Splits off the next bytes. */
struct scanner scan_part(struct scanner *scanner, uint64_t size);
uint16_t scan_u16(struct scanner *scanner);
uint32_t scan_u32(struct scanner *scanner);
uint64_t scan_u64(struct scanner *scanner);
struct section scan_section(struct scanner *scanner);
struct perf_event_header scan_header(struct scanner *scanner);
/* Both return a new reference, or NULL for an empty text. The second reads its length first. */
name_t scan_text(struct scanner *scanner, uint64_t size);
name_t scan_string(struct scanner *scanner);

/* The reason is translated, and reads on from a colon. */
struct error *error_damaged(uint64_t offset, const char *reason) __attribute__((returns_nonnull));
struct error *error_short_record(const struct raw_record *record) __attribute__((returns_nonnull));
/* The things, of which there are too many, are a translated plural. */
struct error *error_over_limit(uint64_t offset, const char *things, unsigned int limit)
	__attribute__((returns_nonnull));
