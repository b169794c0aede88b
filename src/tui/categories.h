/* Opening the categories of top-down, level by level. */
#pragma once

#include "tui/ui.h"

/* Whether the view has top-down categories that the source can open or close. */
bool categories_are_shown(const struct view *view);
/* Counts the parts of the selected row's largest category. */
void categories_open(struct ui *ui);
/* Goes up one level; from the first, to the events that were counted before. */
void categories_close(struct ui *ui);
