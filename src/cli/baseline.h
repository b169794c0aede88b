/* --baseline: reading it, and deciding how a run is compared with it. */
#pragma once

#include "cli/options.h"
#include "model/compare.h"

/* Fills the earlier side. The demand is that of the run. Needs comparison_deinit in any case. */
struct error *baseline_load(struct comparison *comparison, const struct options *options,
			    struct demand demand);
/* Takes each frame of the run. A total gains notes where a change would mislead. */
void baseline_follow(struct comparison *comparison, const struct options *options,
		     struct frame *frame);
