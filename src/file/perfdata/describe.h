/* Encodes what perf.data says of its events, binaries and machine. Each function appends. */
#pragma once

#include "base/buffer.h"
#include "file/perfdata/format.h"
#include "model/machine.h"
#include "sample/decoder.h"
#include "symbol/build_id.h"

/* Later versions add nothing that pmtop uses, and perf refuses attributes larger than its own. */
#define WRITTEN_ATTR_SIZE PERF_ATTR_SIZE_VER5

/* The perf_event_header that begins a record. */
void describe_header(struct buffer *out, uint32_t type, unsigned int misc, size_t size);
void describe_attr(struct buffer *out, const struct perf_event_attr *attr);
/* A BUILD_ID record, which also serves as an entry of that feature. */
void describe_build_id(struct buffer *out, const char *path, const struct build_id *id,
		       bool kernel);
/* An EVENT_UPDATE record with the event's name. */
void describe_event_name(struct buffer *out, const struct recorded_attr *event);
/* The body of its section; nothing for a feature that is not written. */
void describe_feature(struct buffer *out, enum feature feature, const struct machine *machine,
		      const struct decoder *decoder, const struct buffer *build_ids);
