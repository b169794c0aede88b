/* How large the rings are, and how fast stacks are copied into them by default. */
#pragma once

#include "sample/sample_attrs.h"

/* Sets the sizes that the attributes need, and may lower their default rate. */
void sizing_choose(struct sample_attrs *attrs, const struct target *target, size_t machine_cpus);
/* Lowers a default rate to what rings of the size that they got can hold of stacks. */
void sizing_fit_rate(struct sample_attrs *attrs, size_t ring_size);
