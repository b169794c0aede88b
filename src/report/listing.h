/* Writes a listing of samples or records as text, CSV or JSON Lines. */
#pragma once

#include "base/buffer.h"
#include "model/listing.h"
#include "report/report.h"

struct listing_writer {
	struct listing listing;
	const struct report_config *config;
	const char *type; /* of each line of JSON */
	struct buffer line;
	bool has_heading;
};

void listing_writer_init(struct listing_writer *writer, const struct report_config *config,
			 const char *type);
void listing_writer_deinit(struct listing_writer *writer);
