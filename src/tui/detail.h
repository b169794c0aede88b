/* All about one row: a chart for each metric, and each event's count and coverage. */
#pragma once

#include "tui/state.h"

/* Takes room for both from the top of the area, and leaves the rest to a table of threads. */
void detail_arrange(struct ui *ui, struct rect *area);
void detail_draw(struct ui *ui);
