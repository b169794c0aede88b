/* What the keys do: sorting, grouping, events, and drilling down and back. */
#pragma once

#include "tui/ui.h"

enum { SORT_BY_IPC, SORT_BY_CPU, SORT_BY_MISSES };
void action_sort_by(struct ui *ui, int figure);
void action_step_sort(struct ui *ui, int direction);
void action_reverse(struct ui *ui);

/* Goes back to processes if the rows are of that kind already. */
void action_group_tasks(struct ui *ui, int scope);
void action_toggle_idle(struct ui *ui);
void action_toggle_tree(struct ui *ui);
void action_toggle_cmdlines(struct ui *ui);
void action_toggle_stacks(struct ui *ui);
void action_next_events(struct ui *ui);

void action_drill_down(struct ui *ui);
void action_annotate(struct ui *ui);
void action_show_members(struct ui *ui);
void action_show_detail(struct ui *ui);
void action_toggle_samples(struct ui *ui);
void action_toggle_waits(struct ui *ui);
void action_follow_advice(struct ui *ui);
void action_back(struct ui *ui);
