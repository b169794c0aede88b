/* What the keys for time do: freezing, stepping, ranges, the baseline and totals. */
#pragma once

#include "tui/ui.h"

void action_freeze(struct ui *ui);
void action_step_time(struct ui *ui, int moments);
void action_next_peak(struct ui *ui);
void action_go_to_time(struct ui *ui, const char *typed);
void action_zoom_time(struct ui *ui, int direction);
void action_mark_range(struct ui *ui);
void action_toggle_baseline(struct ui *ui);
void action_toggle_totals(struct ui *ui);
