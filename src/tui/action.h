/* What the keys that change the tables do. */
#pragma once

#include "tui/state.h"

void action_sort_by_ipc(struct ui *ui);
void action_sort_by_cpu(struct ui *ui);
void action_sort_by_misses(struct ui *ui);
void action_step_sort(struct ui *ui, int direction);
void action_reverse(struct ui *ui);

/* Goes back to processes if the rows are of that kind already. */
void action_group_tasks(struct ui *ui, int scope);
void action_toggle_idle(struct ui *ui);
void action_toggle_cmdlines(struct ui *ui);
void action_toggle_map(struct ui *ui);

void action_freeze(struct ui *ui);
void action_step_time(struct ui *ui, int moments);
void action_toggle_baseline(struct ui *ui);
void action_toggle_totals(struct ui *ui);

request_set action_next_events(struct ui *ui);
