/* The files that a run reads and writes. No output may be an input or another output. */
#pragma once

#include "cli/options.h"

/*
 * Compares the files themselves, by whatever path, link or descriptor they are reached, and checks
 * that those which are written later can be. It changes nothing.
 */
struct error *files_check(const struct options *options);
/* The same for the source files that a frame's lines were read from, which only it can name. */
struct error *files_check_sources(const struct options *options, const struct frame *frame);
/*
 * Standard output or standard error, if the report goes there: by default, or because -o names
 * the file that is open on it. Else -1.
 */
int files_report_descriptor(const struct options *options);
