/* The vendor tables that are compiled into perf, which perf list -j prints from 6.2 on. */
#pragma once

#include "base/error.h"

/* The key under which a condensed event has its terms. */
#define PERF_LIST_TERMS "Terms"

bool perf_list_recognize(const char *text);
/* Makes perf's output a table in Linux's form, to be freed. */
struct error *perf_list_condense(const char *text, char **out);
/* The same from the user's cache, or else from the perf on PATH. *program is its path. */
struct error *perf_list_fetch(const char *cpu_id, char **program, char **out);
