#include "tui/action.h"

#include "base/nls.h"
#include "model/total.h"
#include "tui/pane.h"
#include "tui/place.h"

/* The table whose order the keys change: in the overview, the CPUs keep theirs. */
static const struct pane *sorted_pane(struct ui *ui)
{
	return ui->panes[PANE_MAIN].frame ? &ui->panes[PANE_MAIN] : &ui->panes[PANE_CPUS];
}

static void sort_by(struct ui *ui, const struct column *column)
{
	name_set(&ui_place(ui)->sort, column->key);
	ui_place(ui)->reverse = false;
}

/* Sorts by the first of the keys that the table has; pressed again, by the next. */
static bool sort_by_any(struct ui *ui, const char *const *keys, size_t count)
{
	const struct pane *pane = sorted_pane(ui);
	size_t start = 0;

	for (size_t i = 0; i < count && ui_place(ui)->sort; i++)
		if (!strcmp(keys[i], ui_place(ui)->sort))
			start = i + 1;
	for (size_t i = 0; pane->frame && i < count; i++) {
		const struct column *column =
			column_find(pane->frame->events, keys[(start + i) % count]);

		if (column && column->scopes & SCOPE_BIT(pane->scope)) {
			sort_by(ui, column);
			return true;
		}
	}
	return !pane->frame;
}

void action_sort_by_ipc(struct ui *ui)
{
	if (!sort_by_any(ui, (const char *const[]){ "ipc" }, 1))
		ui_say(ui, _("There is no IPC: cycles and instructions are not both counted."));
}

void action_sort_by_cpu(struct ui *ui)
{
	const char *key = SCOPE_BIT(sorted_pane(ui)->scope) & CPU_SCOPES ? "busy_pct" : "cpu_pct";

	if (ui_shows_samples(ui) || !sort_by_any(ui, &key, 1))
		sort_by_any(ui, (const char *const[]){ "share_pct" }, 1);
}

void action_sort_by_misses(struct ui *ui)
{
	static const char *const keys[] = { "cache_miss_pct", "llc_miss_pct",	 "l1d_miss_pct",
					    "dtlb_miss_pct",  "branch_miss_pct", "cache_mpki" };

	if (!sort_by_any(ui, keys, ARRAY_SIZE(keys)))
		ui_say(ui, _("These events count no misses; e tries others."));
}

void action_step_sort(struct ui *ui, int direction)
{
	const struct pane *pane = sorted_pane(ui);
	int count = (int)pane->columns.count, at = direction > 0 ? -1 : count;

	for (int i = 0; i < count; i++)
		if (pane->columns.items[i] == pane->sort)
			at = i;
	if (count)
		sort_by(ui, pane->columns.items[(at + direction + count) % count]);
}

void action_reverse(struct ui *ui)
{
	ui_place(ui)->reverse = !ui_place(ui)->reverse;
}

void action_group_tasks(struct ui *ui, int scope)
{
	struct place *place = ui_place(ui);
	bool shows_tasks = views[place->view].scope == SCOPE_OF_TASKS;

	if (ui_page(ui) == PAGE_FUNCTION || ui_page(ui) == PAGE_DETAIL)
		return;
	place->tasks =
		shows_tasks && (int)place->tasks == scope ? SCOPE_PROCESS : (enum scope)scope;
	if (!shows_tasks)
		view_choose(ui, ui_page(ui) == PAGE_SAMPLES ? VIEW_SAMPLED_TASKS : VIEW_TASKS);
}

void action_toggle_idle(struct ui *ui)
{
	ui->preferences.show_idle = !ui->preferences.show_idle;
}

void action_toggle_cmdlines(struct ui *ui)
{
	ui->preferences.cmdlines = !ui->preferences.cmdlines;
}

void action_toggle_map(struct ui *ui)
{
	ui->map = pane_is_map(&ui->panes[PANE_CPUS]) ? MAP_NEVER : MAP_ALWAYS;
}

static void play_or_pause(struct ui *ui, struct track *track)
{
	ui->playing = !ui->playing && track->history.count > 1;
	if (ui->playing && track_shown(track) == history_newest(&track->history))
		track_seek(track, 0);
	ui->totals &= !ui->playing;
}

void action_freeze(struct ui *ui)
{
	struct track *track = ui_track(ui);

	if (ui->setup.recorded)
		play_or_pause(ui, track);
	else if (track->held)
		track_thaw(track);
	else
		track_freeze(track);
}

void action_step_time(struct ui *ui, int moments)
{
	struct track *track = ui_track(ui);

	if (!ui->setup.recorded)
		track_freeze(track);
	/* From a file's total, forward leads to its first interval, and back to its last. */
	if (ui->setup.recorded && ui->totals && !track->held)
		track_seek(track, moments > 0 ? 0 : track_position(track));
	else
		track_seek(track, track_position(track) + moments);
	ui->totals = ui->playing = false;
}

void action_toggle_baseline(struct ui *ui)
{
	struct track *track = ui_track(ui);
	const struct frame *frame = ui->setup.recorded ? ui_frame(ui) : track_shown(track);

	if (track->baseline)
		frame_unref(steal(track->baseline));
	else if (frame)
		total_add(&track->baseline, frame);
}

void action_toggle_totals(struct ui *ui)
{
	ui->totals = !ui->totals;
	ui->playing = false;
}

static void next_set(struct ui *ui)
{
	name_t present = ui_set_name(ui);
	size_t count = ui->sets.count, start = 0;

	for (size_t i = 0; i < count && !ui->preferences.events; i++)
		if (ui->sets.items[i].name == present)
			start = i + 1;
	for (size_t i = 0; i < count; i++) {
		const struct catalog_entry *set = &ui->sets.items[(start + i) % count];

		if (!set->obstacle) {
			name_set(&ui->preferences.set, set->name);
			name_set(&ui->preferences.events, NULL);
			return;
		}
	}
	ui_say(ui, _("No event set counts here; pmtop --doctor says why."));
}

/* The default, then those of these that count here, and round again. */
static void next_sampled_event(struct ui *ui)
{
	static const char *const events[] = { "instructions",	  "cache-misses",
					      "branch-misses",	  "L1-dcache-load-misses",
					      "dTLB-load-misses", "page-faults",
					      "context-switches" };
	struct place *place = ui_place(ui);
	size_t next = 0;

	for (size_t i = 0; place->sampled && i < ARRAY_SIZE(events); i++)
		if (!strcmp(events[i], place->sampled))
			next = i + 1;
	name_set(&place->sampled, NULL);
	for (; next < ARRAY_SIZE(events) && !place->sampled; next++)
		vec_foreach (entry, &ui->events)
			if (!entry->obstacle && !strcmp(entry->name, events[next]))
				name_set(&place->sampled, entry->name);
}

/* A file's events are fixed, but the rows can go by each in turn. */
static void next_recorded_event(struct ui *ui)
{
	const struct pane *pane = sorted_pane(ui);
	const struct event_list *list = pane->frame ? pane->frame->events : NULL;

	if (!list || !list->events.count)
		return;

	size_t next = (size_t)(pane->sort->event + 1) % list->events.count;
	const struct column *column = column_find(list, list->events.items[next].name);

	if (column)
		sort_by(ui, column);
}

request_set action_next_events(struct ui *ui)
{
	if (ui->setup.recorded)
		next_recorded_event(ui);
	else if (ui_shows_samples(ui) && !ui->events.count)
		return REQUEST_EVENTS;
	else if (ui_shows_samples(ui))
		next_sampled_event(ui);
	else if (!ui->sets.count)
		return REQUEST_SETS;
	else
		next_set(ui);
	return 0;
}
