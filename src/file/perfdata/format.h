/* The structures that perf.data adds to the kernel's records, and a scanner for them. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/name.h"
#include "base/scanner.h"

/* Reads as "PERFILE2" when a little-endian machine wrote it. */
#define PERFDATA_MAGIC UINT64_C(0x32454c4946524550)
/* A pipe's header ends after its size. */
#define PIPE_HEADER_SIZE 16
#define FEATURE_BITS 256

struct section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_entry_size; /* an attribute, then the section of its ids */
	struct section attrs, data, event_types;
	uint64_t features[FEATURE_BITS / 64]; /* a section for each bit follows the data */
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUDESC = 8,
	FEATURE_EVENT_DESC = 12,
	FEATURE_CPU_TOPOLOGY = 13,
	FEATURE_NUMA_TOPOLOGY = 14,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_HYBRID_TOPOLOGY = 30,
};

enum user_record_type {
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_CPU_MAP = 74,
	RECORD_STAT_CONFIG = 75,
	RECORD_STAT = 76,
	RECORD_STAT_ROUND = 77,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
	RECORD_TYPE_COUNT = 87,
};

enum event_update { UPDATE_UNIT, UPDATE_SCALE, UPDATE_NAME };

/* A build id entry has room for 20 bytes, their number, and padding. */
#define BUILD_ID_FIELD_SIZE 24
/* In misc: a build id entry states its size; LOST_SAMPLES were dropped by the user's filter. */
#define MISC_BUILD_ID_SIZE (1U << 15)
#define MISC_LOST_TO_FILTER (1U << 15)

/* A record as the file has it. The kernel's are in our byte order, perf's own in the file's. */
struct raw_record {
	struct perf_event_header header; /* always in our byte order */
	const unsigned char *bytes;	 /* header.size of them, from the header on */
	uint64_t offset;		 /* of a compressed one, that of the record which ends it */
	bool swapped;			 /* the file's byte order is not ours */
};

/* By its first eight bytes, in either byte order. */
bool perfdata_recognize(const void *bytes, size_t length);
/* As perf report --stats has it: "MMAP2". NULL if the type is unknown. */
const char *record_type_name(uint32_t type);

/* What follows the record's header, in the file's byte order. */
struct scanner scanner_of_record(const struct raw_record *record);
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
