#include "file/stat/file_events.h"

#include "base/nls.h"
#include "base/text.h"
#include "event/generic.h"
#include "event/stored_name.h"

static uint64_t key_of(const struct stat_line *line)
{
	return hash_mix((uintptr_t)line->event, line->repeat);
}

static bool is_entry_for(const void *item, const void *wanted)
{
	const struct file_event *entry = item;
	const struct stat_line *line = wanted;

	return entry->printed == line->event && entry->repeat == line->repeat;
}

struct file_event *file_events_find(const struct file_events *file_events,
				    const struct stat_line *line)
{
	return table_find(&file_events->by_name, key_of(line), is_entry_for, line);
}

static struct file_event *add_entry(struct file_events *file_events, const struct stat_line *line)
{
	struct file_event *entry = xcalloc(1, sizeof(*entry));

	entry->info = event_info_from_name(line->event);
	event_widen_clock(&entry->info);
	entry->info.unsupported = true;
	entry->printed = name_ref(line->event);
	entry->repeat = line->repeat;
	if (!entry->info.unit)
		entry->info.unit = name_ref(line->unit);
	vec_push(&file_events->entries, entry);
	table_add(&file_events->by_name, key_of(line), entry);
	return entry;
}

struct error *file_events_add(struct file_events *file_events, const struct block *block)
{
	bool is_clocked = false;

	vec_foreach (line, &block->lines) {
		struct file_event *entry = file_events_find(file_events, line);

		if (!entry && file_events->entries.count == STAT_EVENTS_MAX)
			return error_new(ERROR_FORMAT, _("a file may have at most %d events"),
					 STAT_EVENTS_MAX);
		if (!entry)
			entry = add_entry(file_events, line);
		if (line->state != VALUE_NOT_SUPPORTED)
			entry->info.unsupported = false;
		if (line->running_pct < 100 && !file_events->has_waiting_thread_event)
			file_events->has_waiting_thread_event =
				aggr_id_scope(line->aggr_id) == SCOPE_THREAD;
		is_clocked |= line->run_ns >= 0 || entry->info.role == ROLE_CLOCK;
	}
	file_events->has_unclocked_block |= !is_clocked;
	return NULL;
}

static struct file_event *find_repeat(const struct file_events *file_events, name_t event,
				      unsigned int repeat)
{
	return file_events_find(file_events,
				&(struct stat_line){ .event = event, .repeat = repeat });
}

static bool is_generic_hardware(const struct file_event *entry, bool only_cache)
{
	AUTO_FREE char *bare = xstrndup(entry->printed, strcspn(entry->printed, ":"));
	struct generic_event generic;

	return generic_find(bare, &generic) &&
	       (generic.type == PERF_TYPE_HW_CACHE ||
		(generic.type == PERF_TYPE_HARDWARE && !only_cache));
}

static bool comes_twice(const struct file_events *file_events, const struct file_event *entry)
{
	return find_repeat(file_events, entry->printed, 1) &&
	       !find_repeat(file_events, entry->printed, 2);
}

/* Whether every hardware event of some threads comes twice, and the two take turns to run. */
static bool threads_lack_pmus(const struct file_events *file_events)
{
	vec_foreach (entry, &file_events->entries)
		if (is_generic_hardware(*entry, false) && !comes_twice(file_events, *entry))
			return false;
	return file_events->has_waiting_thread_event;
}

/*
 * perf may print an event once for each of two core types, but without their PMUs. 6.12 does so
 * for the cache events of -d, in the order of the others, and 6.1 for all with --per-thread.
 */
static void restore_pmus(const struct file_events *file_events)
{
	const char *pmus[2] = { 0 };
	bool only_cache = true;

	vec_foreach (entry, &file_events->entries) {
		name_t pmu = (*entry)->info.pmu;

		if (pmu && starts_with(pmu, "cpu_") && pmu != pmus[0] && !pmus[1])
			pmus[pmus[0] != NULL] = pmu;
	}
	if (!pmus[0] && threads_lack_pmus(file_events)) {
		pmus[0] = "cpu_core";
		pmus[1] = "cpu_atom";
		only_cache = false;
	}
	vec_foreach (entry, &file_events->entries) {
		struct event_info *info = &(*entry)->info;

		if (!pmus[1] || !is_generic_hardware(*entry, only_cache) ||
		    !comes_twice(file_events, *entry))
			continue;
		name_set(&info->pmu, pmus[(*entry)->repeat]);
		name_unref(info->name);
		info->name = name_printf("%s/%s/", info->pmu, (*entry)->printed);
	}
}

void file_events_finish(struct file_events *file_events)
{
	CLEANUP(event_list_unref) struct event_list *stored = event_list_create();

	restore_pmus(file_events);
	vec_foreach (entry, &file_events->entries)
		(*entry)->index = event_list_add(stored, &(*entry)->info);
	stored->times_are_elapsed = file_events->has_unclocked_block;
	file_events->events = core_sums_list(&file_events->sums, stored);
	vec_foreach (entry, &file_events->entries)
		(*entry)->index += file_events->sums.count;
}

void file_events_deinit(struct file_events *file_events)
{
	vec_foreach (entry, &file_events->entries) {
		event_info_release(&(*entry)->info);
		name_unref((*entry)->printed);
		free(*entry);
	}
	vec_free(&file_events->entries);
	table_deinit(&file_events->by_name);
	event_list_unref(file_events->events);
	vec_free(&file_events->sums);
}
