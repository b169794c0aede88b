/* Saved perf stat output: a prescan finds its events and shape, and a second pass gives frames. */
#include <sys/param.h>

#include "base/nls.h"
#include "base/note.h"
#include "base/units.h"
#include "file/readers.h"
#include "file/stat/file_events.h"
#include "file/stat/rows.h"
#include "file/stat/series.h"

struct prescan {
	struct file_events file_events;
	uint64_t blocks, reports;
	bool has_intervals;
	bool has_means;
	bool is_cut_off;
	bool reports_differ; /* in what they counted, or in whether they say for how long */
	uint64_t shape;	     /* of the last report */
	bool shape_is_short; /* it was taken from an interval that lacks lines */
};

static size_t count_rows(const struct block *block)
{
	struct table ids = { 0 };

	vec_foreach (line, &block->lines) {
		name_t aggr_id = line->aggr_id ? line->aggr_id : line->cgroup;

		if (aggr_id && !table_get(&ids, (uintptr_t)aggr_id))
			table_add(&ids, (uintptr_t)aggr_id, (void *)aggr_id);
	}

	size_t count = ids.count;

	table_deinit(&ids);
	return count;
}

static void learn_cpus(struct machine *machine, const struct block *block)
{
	vec_foreach (line, &block->lines) {
		struct identity id;

		if (!line->aggr_id || !aggr_id_parse(line->aggr_id, &id))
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
	vec_foreach (line, &block->lines) {
		if (aggr_id_scope(line->aggr_id) != SCOPE_THREAD)
			shape += hash_mix(hash_name(line->event),
					  hash_name(line->aggr_id) * 3 + hash_name(line->cgroup));
		else if (line->event != event)
			shape += hash_name(line->event);
		event = line->event;
	}
	return shape;
}

static void follow_block(struct prescan *prescan, const struct block *block,
			 struct machine *machine)
{
	if (block->starts_report || prescan->shape_is_short) {
		uint64_t shape = shape_of(block);

		prescan->shape_is_short = block->lacks_lines && block->is_continued;
		if (!prescan->shape_is_short) {
			prescan->reports_differ |= prescan->reports && shape != prescan->shape;
			prescan->shape = shape;
			prescan->reports++;
		}
		learn_cpus(machine, block);
	}
	prescan->has_intervals |= block->time >= 0;
	prescan->has_means |=
		block->title.runs || (block->lines.count && block->lines.items[0].error_pct >= 0);
	prescan->is_cut_off = block->lacks_lines;
}

/* Reads the file from its start into a zeroed prescan, and tells the machine its CPUs. */
static struct error *prescan_run(struct prescan *prescan, struct log_series *series,
				 struct machine *machine)
{
	__attribute__((cleanup(block_deinit))) struct block block = { 0 };
	size_t most_rows = 0;

	TRY(series_rewind(series));
	for (;; prescan->blocks++) {
		TRY(series_next(series, &block));
		if (block_is_empty(&block))
			return text_input_check_size(most_rows, prescan->file_events.entries.count);
		TRY(file_events_add(&prescan->file_events, &block));
		follow_block(prescan, &block, machine);
		most_rows = MAX(most_rows, count_rows(&block));
	}
}

static void write_notes(const struct prescan *prescan, const struct stat_reader *reader,
			struct note_list *notes)
{
	if (reader->unread.first_doubtful)
		notes_add(
			notes, "lines_skipped",
			_("lines that perf does not seem to have printed are skipped; the first is line %lu"),
			reader->unread.first_doubtful);
	if (prescan->reports > 1)
		notes_add(notes, "several_reports",
			  _("the totals add up the file's %ju reports; -d 1 shows each"),
			  (uintmax_t)prescan->reports);
	if (prescan->reports_differ)
		notes_add(
			notes, "reports_differ", "%s",
			_("the reports differ in what they counted, or one lacks its elapsed time, "
			  "so the totals have no rates"));
	if (prescan->has_means)
		notes_add(notes, "means", "%s", _("the counts are means of repeated runs"));
}

struct stat_source {
	struct source source;
	struct log_series series;
	struct block block;
	struct machine *machine;
	struct prescan prescan;
	struct note_list notes;
	bool is_cut_off;
	uint64_t given, time_ns;
};

/* The file starts or stops somewhere within these rows, so a sum of them may lack some. */
static void mark_incomplete(struct frame *frame)
{
	if (frame->scopes != SCOPE_BIT(SCOPE_ALL))
		row_mark_counts_partial(frame_all(frame), frame->events->events.count);
}

static void void_length(struct frame *frame, const struct block *block)
{
	frame->interval_ns = 0;
	frame->voids_length = true;
	if (block->starts_report)
		notes_add(
			&frame->notes, "no_start", "%s",
			_("the file seems to lack its start, so its first interval and the totals have no rates; -d 1 shows the others'"));
	else
		notes_add(
			&frame->notes, "gap", "%s",
			_("the file seems to lack intervals, so the one after a gap and the totals have no rates; -d 1 shows the others'"));
}

static struct error *stat_read(struct source *source, struct frame **out)
{
	struct stat_source *stat = container_of(source, struct stat_source, source);
	const struct prescan *prescan = &stat->prescan;

	TRY(series_next(&stat->series, &stat->block));
	if (block_is_empty(&stat->block) || stat->given == prescan->blocks)
		return NULL;

	struct frame *frame = frame_create(stat->machine, prescan->file_events.events);

	if (prescan->blocks == 1 && !prescan->has_intervals) {
		frame->kind = FRAME_TOTAL;
		frame->runs = stat->block.title.runs;
	}
	notes_add_all(&frame->notes, &stat->notes);
	frame->is_damaged = stat->is_cut_off;
	stat_fill_frame(frame, &prescan->file_events, &stat->block);
	frame->voids_length = prescan->reports_differ;
	if (prescan->reports_differ && frame_all(frame)->cpu_time.state == VALUE_ABSENT)
		frame_all(frame)->cpu_time.state = VALUE_NOT_COUNTED;
	frame->number = ++stat->given;
	stat->time_ns += stat->block.time < 0 ? frame->interval_ns
					      : round_to_u64(stat->block.span * (double)NS_PER_S);
	frame->time_ns = stat->time_ns;
	frame->cut_short = stat->block.is_short;
	if (stat->block.lacks_length)
		void_length(frame, &stat->block);
	if (stat->block.lacks_lines)
		mark_incomplete(frame);
	text_input_apply_demand(&stat->series.reader.input, frame, true);
	*out = frame;
	return NULL;
}

static void stat_destroy(struct source *source)
{
	struct stat_source *stat = container_of(source, struct stat_source, source);

	series_deinit(&stat->series);
	block_deinit(&stat->block);
	file_events_deinit(&stat->prescan.file_events);
	notes_deinit(&stat->notes);
	machine_unref(stat->machine);
	free(stat);
}

static struct error *error_no_counts(const struct stat_reader *reader)
{
	struct error *error = error_new(
		ERROR_FORMAT, _("no counts found; expected perf.data, or the output of "
				"perf stat (without --metric-only or --topdown) or of pmtop -j"));

	return reader->unread.first ? error_prefix(error, _("line %lu"), reader->unread.first)
				    : error;
}

struct error *stat_source_create(struct stream *stream, const struct source_config *config,
				 const struct demand *demand, struct source **out)
{
	static const struct source_ops ops = { .read = stat_read, .destroy = stat_destroy };
	struct stat_source *stat = xcalloc(1, sizeof(*stat));
	CLEANUP(source_destroy) struct source *source = &stat->source;
	struct stat_reader *reader = &stat->series.reader;

	source->ops = &ops;
	text_input_init(&reader->input, stream, config, demand);
	stat->machine = machine_create();
	TRY(stream_keep(stream));
	TRY(prescan_run(&stat->prescan, &stat->series, stat->machine));
	if (!stat->prescan.blocks) {
		reader->is_excerpt = true;
		TRY(prescan_run(&stat->prescan, &stat->series, stat->machine));
	}
	if (!stat->prescan.blocks)
		return error_no_counts(reader);
	file_events_finish(&stat->prescan.file_events);
	stat->is_cut_off = reader->unread.is_cut_off || stat->prescan.is_cut_off;
	if (stat->is_cut_off)
		text_input_note_truncated(&stat->notes);
	write_notes(&stat->prescan, reader, &stat->notes);
	TRY(series_rewind(&stat->series));
	*out = steal(source);
	return NULL;
}
