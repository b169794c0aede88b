/*
 * Debug files from the servers in $DEBUGINFOD_URLS. A child process without capabilities fetches
 * each, so that pmtop itself neither waits for the network nor loads libcurl.
 */
#pragma once

#include "base/note.h"
#include "symbol/elf_file.h"

struct fetch;

/* False without the variable or the library, and once a server has failed to answer. */
bool debuginfod_is_on(void);
void debuginfod_notes(struct note_list *notes);

/* NULL if that is off, or the build id is unknown. */
struct fetch *fetch_start(const struct build_id *id);
void fetch_destroy(struct fetch *fetch);
/* Waits a millisecond at most. True when it is over; *out, which the caller owns, may be NULL. */
bool fetch_step(struct fetch *fetch, struct elf_file **out);
