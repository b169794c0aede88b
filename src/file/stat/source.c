#include "file/stat/source.h"

#include <sys/param.h>

#include "base/nls.h"
#include "file/stat/rows.h"
#include "file/stored.h"

/* A last interval under this share of the one before was ended early. */
#define SHORT_SHARE 0.9
/* A first interval this many times as long as any other began later than the file says. */
#define LOST_START_FACTOR 1.5

struct stat_source {
	struct source source;
	struct stat_reader reader;
	struct block block;
	struct machine *machine;
	struct identity focus;
	scope_set wanted;

	/* What a first reading of the whole file found. */
	struct inventory inventory;
	struct note_list notes;
	uint64_t blocks, reports;
	bool has_intervals;
	bool last_is_short;
	bool last_is_incomplete;
	bool has_means;
	bool reports_differ; /* in what they counted, or in whether they say for how long */
	bool lacks_start;

	uint64_t given, time_ns;
};

static struct stat_source *stat_of(struct source *source)
{
	return container_of(source, struct stat_source, source);
}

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

	vec_foreach (reading, &block->readings)
		shape +=
			hash_mix(hash_mix(hash_name(reading->event), hash_name(reading->place) * 3),
				 hash_name(reading->cgroup));
	return shape;
}

/* The first report's intervals, which tell whether the file is only the tail of a log. */
struct start {
	uint64_t intervals;
	double first_seconds, longest_seconds; /* the longest of the others */
	bool is_dated;
};

static void watch_start(struct start *start, const struct block *block)
{
	if (start->intervals++) {
		start->longest_seconds = MAX(start->longest_seconds, block->elapsed.seconds);
		return;
	}
	start->first_seconds = block->elapsed.seconds;
	start->is_dated = block->is_marked;
}

static struct error *survey(struct stat_source *stat)
{
	const struct block *block = &stat->block;
	size_t lines_before = 0, most_rows = 0;
	double seconds_before = 0;
	uint64_t shape_before = 0;
	struct start start = { 0 };

	TRY(stat_reader_rewind(&stat->reader));
	for (;; stat->blocks++) {
		TRY(stat_reader_next(&stat->reader, &stat->block));
		if (!block->readings.count)
			break;
		TRY(inventory_add(&stat->inventory, block));

		const struct reading *first = &block->readings.items[0];
		bool follows = !block->starts_report;

		if (!follows) {
			uint64_t shape = shape_of(block);

			stat->reports_differ |= stat->reports && shape != shape_before;
			shape_before = shape;
		}
		if (!follows || stat->blocks == 1)
			learn_cpus(stat->machine, block);
		if (stat->reports + !follows == 1)
			watch_start(&start, block);
		most_rows = MAX(most_rows, count_rows(block));
		stat->reports += !follows;
		stat->has_intervals |= first->time >= 0;
		stat->has_means |= first->error_pct >= 0 || block->title.runs;
		stat->last_is_short =
			follows && block->elapsed.seconds < SHORT_SHARE * seconds_before;
		/* perf leaves out threads that counted nothing, and nothing else. */
		stat->last_is_incomplete = follows && block->readings.count < lines_before &&
					   place_scope(first->place) != SCOPE_THREAD;
		seconds_before = block->elapsed.seconds;
		lines_before = block->readings.count;
	}
	/* A single further interval may be a last, short one. */
	stat->lacks_start = !start.is_dated && start.intervals > 2 &&
			    start.first_seconds > LOST_START_FACTOR * start.longest_seconds;
	stat->blocks -= stat->lacks_start;
	return stored_check_size(most_rows, stat->inventory.entries.count);
}

static void write_notes(struct stat_source *stat)
{
	if (stat->reader.truncated || stat->last_is_incomplete)
		stored_note_truncated(&stat->notes);
	if (stat->reports > 1)
		notes_add(&stat->notes, "several_reports",
			  _("the totals add up the file's %ju reports; -d 1 shows each"),
			  (uintmax_t)stat->reports);
	if (stat->reports_differ)
		notes_add(
			&stat->notes, "reports_differ", "%s",
			_("the reports differ in what they counted, or one lacks its elapsed time, "
			  "so the totals have no rates"));
	if (stat->lacks_start)
		notes_add(
			&stat->notes, "no_start", "%s",
			_("the file lacks its start, so its first interval, of unknown length, is left out"));
	if (stat->has_means)
		notes_add(&stat->notes, "means", "%s", _("the counts are means of repeated runs"));
}

static struct error *stat_configure(struct source *source, const struct demand *demand)
{
	struct stat_source *stat = stat_of(source);

	identity_copy(&stat->focus, &demand->focus);
	stat->wanted = stat->reader.lines.config->interactive ? 0 : demand->scopes;
	stat->given = stat->time_ns = 0;
	return stat_reader_rewind(&stat->reader);
}

/* The file stops somewhere within these rows, so a sum of them may lack some. */
static void mark_incomplete(struct frame *frame)
{
	if (frame->scopes == SCOPE_BIT(SCOPE_ALL))
		return;
	for (size_t i = 0; i < frame->events->events.count; i++)
		if (state_has_number(frame_all(frame)->values[i].state))
			value_mark_partial(&frame_all(frame)->values[i]);
}

static struct error *stat_read(struct source *source, struct frame **out)
{
	struct stat_source *stat = stat_of(source);

	*out = NULL;
	TRY(stat_reader_next(&stat->reader, &stat->block));
	if (stat->lacks_start && !stat->time_ns) {
		stat->time_ns = stat_block_length_ns(&stat->block);
		TRY(stat_reader_next(&stat->reader, &stat->block));
	}
	if (!stat->block.readings.count || stat->given == stat->blocks)
		return NULL;

	struct frame *frame = frame_create(stat->machine, stat->inventory.events);

	if (stat->blocks == 1 && !stat->has_intervals) {
		frame->kind = FRAME_TOTAL;
		frame->runs = stat->block.title.runs;
	}
	notes_add_all(&frame->notes, &stat->notes);
	stat_fill_frame(frame, &stat->inventory, &stat->block);
	frame->voids_length = stat->reports_differ;
	if (stat->reports_differ && frame_all(frame)->cpu_time.state == VALUE_ABSENT)
		frame_all(frame)->cpu_time.state = VALUE_NOT_COUNTED;
	frame->number = ++stat->given;
	frame->time_ns = stat->time_ns += frame->interval_ns;
	frame->cut_short = stat->given == stat->blocks && stat->last_is_short;
	if (stat->given == stat->blocks && stat->last_is_incomplete)
		mark_incomplete(frame);
	stored_note_lacking(frame, stat->wanted);
	stored_keep_focus(frame, &stat->focus);
	*out = frame;
	return NULL;
}

static void stat_destroy(struct source *source)
{
	struct stat_source *stat = stat_of(source);

	stat_reader_deinit(&stat->reader);
	block_deinit(&stat->block);
	inventory_deinit(&stat->inventory);
	notes_deinit(&stat->notes);
	identity_deinit(&stat->focus);
	machine_unref(stat->machine);
	free(stat);
}

struct error *stat_source_create(struct stream *stream, const struct source_config *config,
				 struct source **out)
{
	static const struct source_ops ops = {
		.configure = stat_configure,
		.read = stat_read,
		.destroy = stat_destroy,
	};
	struct stat_source *stat = xcalloc(1, sizeof(*stat));
	CLEANUP(source_destroy) struct source *source = &stat->source;

	source->ops = &ops;
	stat->reader.lines = (struct lines){ .stream = stream, .config = config };
	stat->machine = machine_create();
	TRY(stream_keep(stream));
	TRY(survey(stat));
	if (!stat->blocks) {
		stat->reader.lenient = true;
		TRY(survey(stat));
	}
	if (!stat->blocks)
		return error_new(
			ERROR_FORMAT,
			_("no counts found; expected perf.data, or the output of perf stat "
			  "(without --metric-only) or of pmtop -j"));
	inventory_finish(&stat->inventory);
	write_notes(stat);
	TRY(stat_reader_rewind(&stat->reader));
	*out = steal(source);
	return NULL;
}
