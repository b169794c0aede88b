/* What a first reading of the whole file finds, which no one interval or report can tell. */
#pragma once

#include "base/note.h"
#include "file/stat/inventory.h"

struct survey {
	struct inventory inventory;
	uint64_t blocks, reports;
	bool has_intervals;
	bool has_means;
	bool reports_differ; /* in what they counted, or in whether they say for how long */
	bool may_lack_start;
	bool first_is_incomplete, last_is_incomplete;
	bool last_is_short;
};

/* Reads the file from its start into a zeroed survey, and tells the machine its CPUs. */
struct error *survey_take(struct survey *survey, struct stat_reader *reader,
			  struct machine *machine);
void survey_write_notes(const struct survey *survey, struct note_list *notes);
