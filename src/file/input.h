/* Opening what -i names: perf.data, perf stat's output, pmtop's JSON Lines, or a recorder's. */
#pragma once

#include "model/source.h"

/*
 * The path "-" is standard input. Nothing is read until the source is configured, which tells the
 * format from the content; if that first call fails, destroy the source. Errors name the file.
 */
struct error *input_open(const char *path, const struct source_config *config, struct source **out);
