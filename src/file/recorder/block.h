/* A block: a few seconds of one collector's frames, packed. docs/formats.md has the format. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "model/frame.h"

#define BLOCK_MAGIC "PMTOPBLK"
#define BLOCK_MAGIC_SIZE 8
#define BLOCK_HEADER_SIZE 44
#define BLOCK_VERSION 1
/* Packed or not. */
#define BLOCK_BYTES_MAX (64U << 20)

struct block_header {
	uint16_t version;
	uint16_t collector;
	uint32_t packed_size, size, checksum; /* of what follows */
	uint64_t from_ns, to_ns;	      /* since the epoch */
};

/* Fails unless this build has libzstd. */
struct error *block_check_support(void);
/* Appends a header, of which the collector and the times are given, and the packed content. */
void block_pack(struct buffer *out, struct block_header header, const struct buffer *content);
/* False if the bytes are not an intact header. */
bool block_parse_header(const unsigned char bytes[BLOCK_HEADER_SIZE], struct block_header *out);
/* Replaces the buffer's content. False if the packed bytes are damaged. */
bool block_unpack(const struct block_header *header, const void *packed, struct buffer *out);
