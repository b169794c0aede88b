/* The frames of a recording of samples: intervals from the first sample on, then a total. */
#pragma once

#include "file/perfdata/pass.h"

struct samples;

/* The pass must outlast it. */
struct samples *samples_create(struct pass *pass, const struct demand *demand);
void samples_destroy(struct samples *samples);
/* The last frame is the total. */
struct error *samples_read(struct samples *samples, struct frame **out);
