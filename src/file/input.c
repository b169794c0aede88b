#include "file/input.h"

#include <sys/stat.h>

#include "base/nls.h"
#include "file/narrow.h"
#include "file/perfdata/events.h"
#include "file/perfdata/pass.h"
#include "file/readers.h"
#include "file/recorder/reader.h"
#include "file/slice.h"
#include "file/span.h"

#define MAGIC_BYTES 8
/* pmtop's header may follow this much of a command's own output. */
#define SEARCH_BYTES 65536

/* Wraps the reader of the file's format, to name the file in errors and declare what it holds. */
struct input_file {
	struct source source;
	const struct source_config *config;
	char *name;
	struct stream *stream;	 /* NULL for a recorder's directory or segment */
	struct time_range range; /* the config's, once it is known */
	struct source *reader; /* for the present demand; NULL after its last frame, or an error */
	bool is_regular;
};

static struct input_file *file_of(struct source *source)
{
	return container_of(source, struct input_file, source);
}

/* Looks no further than it must, since a pipe may be slow to bring more. */
static bool is_replay(struct stream *stream)
{
	size_t available = 0;

	for (size_t wanted = 1; wanted <= SEARCH_BYTES; wanted = available + 1) {
		const void *bytes = stream_peek(stream, wanted, &available);

		if (replay_recognize(bytes, available))
			return true;
		if (available < wanted)
			break;
	}
	return false;
}

static bool is_perfdata(struct stream *stream)
{
	size_t available;
	const void *magic = stream_peek(stream, MAGIC_BYTES, &available);

	return perfdata_recognize(magic, available);
}

static bool has_call_chains(const struct pass *pass)
{
	vec_foreach (recorded, &pass->metadata.decoder.attrs)
		if (recorded->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
			return true;
	return false;
}

/* A sample tells its CPU and task only if it was recorded with them, and never its cgroup. */
static struct error *check_target(const struct pass *pass)
{
	const struct target *target = &pass->config->target;
	uint64_t needed = (target->cpus.count ? PERF_SAMPLE_CPU : 0) |
			  (target->kind != TARGET_MACHINE ? PERF_SAMPLE_TID : 0);

	if (target->kind == TARGET_CGROUP)
		return error_new(ERROR_USAGE,
				 _("cgroups are not read from perf.data: drop -G, or use -p"));
	vec_foreach (recorded, &pass->metadata.decoder.attrs)
		if (needed & ~recorded->attr.sample_type &&
		    !recorded_event_is_dummy(&recorded->attr))
			return error_new(
				ERROR_USAGE,
				_("its samples do not say their CPU or task: record with -a or --sample-cpu"));
	return NULL;
}

/* *is_sliced says whether the reader keeps to the target and the range by itself. */
static struct error *open_perfdata(struct input_file *file, const struct source_config *config,
				   const struct demand *demand, bool *is_sliced)
{
	struct pass *pass;

	TRY(pass_create(file->stream, config, demand, &pass));
	/* Stacks of one call say nothing new, and naming them would load debug information. */
	if (has_call_chains(pass))
		file->source.capabilities |= SOURCE_CALLERS;
	else if (config->optional_scopes)
		pass->demand.scopes &= ~CALL_SCOPES;
	*is_sliced = pass->metadata.sampled;
	if (!*is_sliced)
		pass->demand.scopes |= scopes_of_target(&config->target);
	file->reader = *is_sliced ? samples_source_create(pass) : counts_source_create(pass);
	return *is_sliced ? check_target(pass) : NULL;
}

static struct error *open_other(struct input_file *file, const struct source_config *config,
				const struct demand *demand)
{
	if (config->samples || config->records)
		return error_new(ERROR_USAGE, _("only perf.data has samples and records to dump"));
	if (demand->events)
		return error_new(ERROR_USAGE,
				 _("-e chooses only among the events of perf.data; use --columns"));
	if (!file->stream)
		return recorder_source_create(file->name, config, demand, &file->reader);
	if (is_replay(file->stream))
		return replay_source_create(file->stream, config, demand, &file->reader);
	return stat_source_create(file->stream, config, demand, &file->reader);
}

static struct error *open_reader(struct input_file *file, const struct source_config *config,
				 const struct demand *demand)
{
	bool is_sliced = false;

	source_destroy(steal(file->reader));
	if (file->stream)
		TRY(stream_seek(file->stream, 0));
	if (file->stream && is_perfdata(file->stream))
		TRY(open_perfdata(file, config, demand, &is_sliced));
	else
		TRY(open_other(file, config, demand));
	if (!is_sliced)
		file->reader = slice_create(file->reader, config, demand, !file->stream);
	return NULL;
}

static struct error *find_span(struct input_file *file, struct file_span *out)
{
	const struct source_config whole = { .optional_scopes = true,
					     .progress = file->config->progress,
					     .progress_context = file->config->progress_context };
	const struct demand demand = { .scopes = SCOPE_BIT(SCOPE_ALL),
				       .focus = identity_of(SCOPE_ALL) };

	*out = (struct file_span){ .has_clock = !file->stream };
	if (!file->stream)
		return recorder_read_span(file->name, &out->range);

	struct error *error = open_reader(file, &whole, &demand);

	if (!error)
		error = span_read(file->reader, out);
	source_destroy(steal(file->reader));
	return error;
}

static struct error *configure(struct input_file *file, struct demand demand)
{
	const struct source_config *config = file->config;

	if (!range_is_set(file->range) && (config->from.kind || config->to.kind)) {
		struct file_span span;

		TRY(find_span(file, &span));
		TRY(span_resolve(&span, config->from, config->to, &file->range));
	}
	if (!range_is_set(demand.range))
		demand.range = file->range;
	return open_reader(file, config, &demand);
}

static struct error *input_configure(struct source *source, const struct demand *demand)
{
	struct input_file *file = file_of(source);
	struct error *error = configure(file, *demand);

	if (error)
		source_destroy(steal(file->reader));
	source->is_due = !error;
	return error_prefix(error, "%s", file->name);
}

static struct error *input_read_span(struct source *source, struct time_range *out)
{
	struct input_file *file = file_of(source);

	return error_prefix(recorder_read_span(file->name, out), "%s", file->name);
}

static struct error *input_read(struct source *source, struct frame **out)
{
	struct input_file *file = file_of(source);

	source->is_due = false;
	*out = NULL;

	struct error *error = file->reader ? file->reader->ops->read(file->reader, out) : NULL;
	const struct frame *frame = *out;

	if (error || (frame && frame->last))
		source_destroy(steal(file->reader));
	if (frame && frame->scopes & SCOPE_BIT(SCOPE_SYMBOL))
		source->capabilities |= SOURCE_SAMPLES;
	if (frame && frame->rows[SCOPE_STACK].count && frame->rows[SCOPE_STACK].items[0]->id.call)
		source->capabilities |= SOURCE_CALLERS;
	if (frame && frame->kind == FRAME_TOTAL && frame->sampling.last_ns && file->is_regular)
		source->capabilities |= SOURCE_NARROWS;
	return error_prefix(error, "%s", file->name);
}

static void input_destroy(struct source *source)
{
	struct input_file *file = file_of(source);

	source_destroy(file->reader);
	stream_close(file->stream);
	free(file->name);
	free(file);
}

struct error *input_open(const char *path, const struct source_config *config, struct source **out)
{
	static const struct source_ops ops = {
		.configure = input_configure,
		.read = input_read,
		.destroy = input_destroy,
		.read_span = input_read_span,
	};
	struct stream *stream = NULL;
	struct stat status;

	if (!strcmp(path, "-") || !recorder_recognize(path))
		TRY(stream_open(path, config->rewinds || config->from.kind || config->to.kind,
				&stream));

	struct input_file *file = xcalloc(1, sizeof(*file));

	*file = (struct input_file){
		.source.ops = &ops,
		.source.capabilities =
			stream ? 0
			       : SOURCE_SEEKS | SOURCE_NARROWS | SOURCE_SAMPLES | SOURCE_CALLERS,
		.config = config,
		.name = xstrdup(stream ? stream->name : path),
		.stream = stream,
		.is_regular =
			strcmp(path, "-") != 0 && !stat(path, &status) && S_ISREG(status.st_mode),
	};
	*out = &file->source;
	return NULL;
}
