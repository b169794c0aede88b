/* The parts of perf.data that describe what was recorded, and where, in our own byte order. */
#pragma once

#include "base/buffer.h"
#include "file/perfdata/format.h"
#include "model/machine.h"
#include "sample/decoder.h"
#include "symbol/symbolizer.h"

/* Later versions add nothing that pmtop uses, and perf refuses attributes larger than its own. */
#define WRITTEN_ATTR_SIZE PERF_ATTR_SIZE_VER5

struct description {
	const struct decoder *decoder;
	const struct machine *machine;
	const struct buffer *build_ids; /* as describe_build_id makes them */
};

void describe_attr(struct buffer *out, const struct perf_event_attr *attr);
/* Appends a BUILD_ID record, which also serves as an entry of that feature. */
void describe_build_id(struct buffer *out, const char *path, const struct build_id *id,
		       bool kernel);
/* Appends an EVENT_UPDATE record with the event's name. */
void describe_event_name(struct buffer *out, const struct recorded_attr *event);
/* What follows the records, which end at that offset. Sets each feature's bit in the header. */
void describe_features(struct buffer *out, const struct description *description, uint64_t offset,
		       struct file_header *header);
