/* Every event that a file names, so that all its frames can share one list. */
#pragma once

#include "base/table.h"
#include "file/stat/core_sums.h"
#include "file/stat/reader.h"
#include "model/frame.h"

/* Leaves room for the sums over a hybrid machine's PMUs. */
#define STAT_EVENTS_MAX (EVENTS_MAX - ROLE_COUNT * MODE_COUNT)

struct file_event {
	struct event_info info;
	name_t printed; /* its name in the file */
	unsigned int repeat;
	size_t index; /* in the event list, once that is made */
};

struct file_events {
	VEC(struct file_event *) entries;
	struct table by_name;
	struct event_list *events; /* made by file_events_finish */
	struct core_sums sums;
	bool has_waiting_thread_event; /* one that ran for less than all of its time */
	bool has_unclocked_block;      /* with neither run times nor a clock to stand in for them */
};

struct error *file_events_add(struct file_events *file_events, const struct block *block);
void file_events_finish(struct file_events *file_events);
/* NULL if the file has changed since it was scanned. */
struct file_event *file_events_find(const struct file_events *file_events,
				    const struct stat_line *line);
void file_events_deinit(struct file_events *file_events);
