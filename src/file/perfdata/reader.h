/* A recording's records, one by one in the file's order, whatever its mode and compression. */
#pragma once

#include "file/perfdata/metadata.h"
#include "file/stream.h"
#include "model/frame.h"

/* A file of records. perf record --threads writes one for each thread, beside the main one. */
struct part {
	struct stream *stream;
	uint64_t data_end; /* UNTIL_THE_END, unless it is a main file whose writer finished */
	struct unpacker *unpacker; /* NULL until the first compressed record */
	uint64_t packed_offset;	   /* of the last such record */
	uint64_t payload;	   /* bytes that follow the last record, outside its size */
	uint64_t time_ns;	   /* of the last record that had one; UINT64_MAX at the end */
};

struct reader {
	struct stream *stream; /* the main file */
	struct metadata *metadata;
	bool swapped, piped;
	uint64_t file_size; /* not known of a pipe */
	VEC(struct part) parts;
	struct part *part;     /* the one that is being read */
	size_t turn_bytes;     /* read from it since it was chosen */
	unsigned char *native; /* the last record, in our byte order */
	uint64_t total;
	uint64_t counts[RECORD_TYPE_COUNT]; /* the first is for unknown types */
};

/* Reads the header, from a stream that is at its start. Call reader_deinit even if it fails. */
struct error *reader_init(struct reader *reader, struct stream *stream, struct metadata *metadata);
void reader_deinit(struct reader *reader);

/*
 * The record lasts until the next call, and its bytes are NULL at the end. One that describes the
 * recording has been added to the metadata.
 */
struct error *reader_next(struct reader *reader, struct raw_record *out);
/* Lists how many records of each type were read. */
void reader_count_records(const struct reader *reader, struct sampling_facts *facts);
