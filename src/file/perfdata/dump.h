/* A line for each record: where it is, what it is, and its main fields. */
#pragma once

#include "file/perfdata/format.h"
#include "model/listing.h"
#include "sample/record.h"

struct error *dump_record(struct listing *listing, const struct decoder *decoder,
			  const struct raw_record *raw, const struct record *record);
