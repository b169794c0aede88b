/* The lines of advice, for the whole target and for the selected row, and where they lead. */
#pragma once

#include "model/advice.h"
#include "tui/pane.h"

/* Both judge the last few seconds up to the time on show. */
struct advice target_advice(const struct view *view);
/* Of the pane's selected row. It names a key only if Enter would follow it. */
struct advice row_advice(const struct pane *pane);

void target_advice_draw(struct canvas canvas, const struct view *view);
void row_advice_draw(struct canvas canvas, const struct pane *pane);
