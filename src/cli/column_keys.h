/* Checking the column keys that --sort and --columns name. */
#pragma once

#include "cli/options.h"

/* Refuses a key that is neither built in nor one of these events', naming the nearest. */
struct error *column_keys_check(const struct options *options, const struct event_list *events);
/* The same before anything is counted, against the events that the options ask for. */
struct error *column_keys_check_live(const struct options *options);
/* Adds a note for each built-in key whose events the frame lacks. */
void column_keys_note_lacking(const struct options *options, struct frame *frame);
/* Appends the keys that are there whatever the events. */
void column_keys_list(struct catalog *catalog);
