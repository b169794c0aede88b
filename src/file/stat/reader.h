/* Finds perf stat's lines among others, and groups them into intervals and reports. */
#pragma once

#include "file/stat/layout.h"
#include "file/text_input.h"

/* No interval or report may have more lines than this. */
#define BLOCK_LINES_MAX (1 << 20)

/* One interval, or one report that has none. */
struct block {
	VEC(struct stat_line) lines;
	struct stat_title title;
	struct stat_elapsed elapsed; /* 0 seconds if unknown */
	double time;		     /* of an interval's end; negative for a report */
	bool is_marked;		     /* by perf's "# started on", so nothing before it was lost */
	bool is_continued;	     /* by a later interval */

	/* What its neighbours show. series_next fills these in, and an interval's elapsed time. */
	double span; /* seconds since the interval before it in the file */
	bool starts_report;
	bool lacks_lines;
	bool lacks_length; /* its counts may cover only a part of the span */
	bool is_short;
};

void block_deinit(struct block *block);

/* A report of --null has only its elapsed time. */
static inline bool block_is_empty(const struct block *block)
{
	return !block->lines.count && block->elapsed.seconds <= 0;
}

/* Numbers of lines that were skipped; 0 for none. */
struct unread_lines {
	unsigned long first;
	unsigned long first_doubtful; /* it names an event, or stands within a report */
	bool is_cut_off;	      /* the last line is */
};

struct stat_reader {
	struct text_input input;
	bool is_excerpt; /* the file has no title, and no line that only perf would print */
	struct unread_lines unread;

	/* Of the report that it is in. */
	struct stat_layout layout;
	unsigned long layout_line; /* which decided it */
	struct stat_title title;
	bool is_marked, has_skipped, in_metric_group;

	struct block pending;
	size_t period, given;	  /* of pending, if that is several reports with nothing between */
	struct stat_line carried; /* read too early: it begins the next block */
};

/* Also begins the first pass. */
struct error *stat_reader_rewind(struct stat_reader *reader);
/* Replaces the block, which is empty at the end of the file. */
struct error *stat_reader_next(struct stat_reader *reader, struct block *out);
void stat_reader_deinit(struct stat_reader *reader);
