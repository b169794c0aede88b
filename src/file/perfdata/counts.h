/* The frames of a file that perf stat record made: its own intervals, if any, then a total. */
#pragma once

#include "file/perfdata/pass.h"

struct counts;

/* The pass must outlast it. */
struct counts *counts_create(struct pass *pass, const struct demand *demand);
void counts_destroy(struct counts *counts);
/* The last frame is the total. */
struct error *counts_read(struct counts *counts, struct frame **out);
