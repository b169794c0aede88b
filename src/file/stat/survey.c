#include "file/stat/survey.h"

#include <sys/param.h>

#include "base/nls.h"
#include "file/stat/rows.h"
#include "file/stored.h"

/* A last interval under this share of the one before was ended early. */
#define SHORT_SHARE 0.9
/* A first interval this many times as long as any other may have begun later than at 0. */
#define LOST_START_FACTOR 1.8

/* What is remembered of the blocks so far. */
struct trail {
	size_t lines;		/* of the last one */
	double seconds;		/* likewise */
	uint64_t shape;		/* of the last report */
	double first_seconds;	/* 0 if perf marked the file's start */
	double longest_seconds; /* of the first report's other intervals */
};

static size_t count_rows(const struct block *block)
{
	struct table places = { 0 };

	vec_foreach (reading, &block->readings) {
		name_t place = reading->place ? reading->place : reading->cgroup;

		if (place && !table_get(&places, (uintptr_t)place))
			table_add(&places, (uintptr_t)place, (void *)place);
	}

	size_t count = places.count;

	table_deinit(&places);
	return count;
}

static void learn_cpus(struct machine *machine, const struct block *block)
{
	vec_foreach (reading, &block->readings) {
		struct identity id;

		if (!reading->place || !place_parse(reading->place, &id))
			continue;
		if (id.scope == SCOPE_CPU && machine->cpus.count < ID_LIST_MAX)
			machine_add_cpu(machine, id.cpu);
		identity_deinit(&id);
	}
}

static uint64_t hash_name(name_t name)
{
	return name ? hash_bytes(name, strlen(name)) : 0;
}

/* The same for reports that count the same things, and so have rates in common. */
static uint64_t shape_of(const struct block *block)
{
	uint64_t shape = hash_mix(block->title.target, stat_block_length_ns(block) > 0);
	name_t event = NULL;

	/* Threads come and go. perf lists those of one event together. */
	vec_foreach (reading, &block->readings) {
		if (place_scope(reading->place) != SCOPE_THREAD)
			shape += hash_mix(hash_name(reading->event),
					  hash_name(reading->place) * 3 +
						  hash_name(reading->cgroup));
		else if (reading->event != event)
			shape += hash_name(reading->event);
		event = reading->event;
	}
	return shape;
}

/* The tail of a log shows by a first interval that lacks lines, or whose time is far too late. */
static void follow_start(struct survey *survey, struct trail *trail, const struct block *block)
{
	if (!survey->blocks) {
		trail->first_seconds = block->is_marked ? 0 : block->elapsed.seconds;
		return;
	}
	trail->longest_seconds = MAX(trail->longest_seconds, block->elapsed.seconds);
	/* A single further interval may be a last, short one. */
	survey->may_lack_start =
		survey->first_is_incomplete ||
		(survey->blocks > 1 &&
		 trail->first_seconds > LOST_START_FACTOR * trail->longest_seconds);
}

static void follow_block(struct survey *survey, struct trail *trail, const struct block *block,
			 struct machine *machine)
{
	const struct reading *first = &block->readings.items[0];
	size_t lines = block->readings.count;
	bool follows = !block->starts_report;
	/* perf leaves out threads that counted nothing, and nothing else. */
	bool has_fixed_lines = follows && place_scope(first->place) != SCOPE_THREAD;

	/* The file's first interval may lack lines, so the second is asked too. */
	if (!follows || survey->blocks == 1) {
		uint64_t shape = shape_of(block);

		survey->reports_differ |= !follows && survey->reports && shape != trail->shape;
		trail->shape = shape;
		learn_cpus(machine, block);
	}
	survey->reports += !follows;
	survey->has_intervals |= first->time >= 0;
	survey->has_means |= first->error_pct >= 0 || block->title.runs;
	survey->first_is_incomplete |=
		has_fixed_lines && survey->blocks == 1 && lines > trail->lines;
	survey->last_is_incomplete = has_fixed_lines && lines < trail->lines;
	survey->last_is_short = follows && block->elapsed.seconds < SHORT_SHARE * trail->seconds;
	if (survey->reports == 1)
		follow_start(survey, trail, block);
	trail->lines = lines;
	trail->seconds = block->elapsed.seconds;
}

struct error *survey_take(struct survey *survey, struct stat_reader *reader,
			  struct machine *machine)
{
	__attribute__((cleanup(block_deinit))) struct block block = { 0 };
	struct trail trail = { 0 };
	size_t most_rows = 0;

	TRY(stat_reader_rewind(reader));
	for (;; survey->blocks++) {
		TRY(stat_reader_next(reader, &block));
		if (!block.readings.count)
			return stored_check_size(most_rows, survey->inventory.entries.count);
		TRY(inventory_add(&survey->inventory, &block));
		follow_block(survey, &trail, &block, machine);
		most_rows = MAX(most_rows, count_rows(&block));
	}
}

void survey_write_notes(const struct survey *survey, struct note_list *notes)
{
	if (survey->reports > 1)
		notes_add(notes, "several_reports",
			  _("the totals add up the file's %ju reports; -d 1 shows each"),
			  (uintmax_t)survey->reports);
	if (survey->reports_differ)
		notes_add(
			notes, "reports_differ", "%s",
			_("the reports differ in what they counted, or one lacks its elapsed time, "
			  "so the totals have no rates"));
	if (survey->may_lack_start)
		notes_add(
			notes, "no_start", "%s",
			_("the file seems to lack its start, so its first interval and the totals have no rates; -d 1 shows the others'"));
	if (survey->has_means)
		notes_add(notes, "means", "%s", _("the counts are means of repeated runs"));
}
