/* What -i reads. Whatever a reader accepts is taken on through every batch format. */
#include <stdio.h>

#include "base/units.h"
#include "file/input.h"
#include "file/perfdata/format.h"
#include "file/readers.h"
#include "file/recorder/block.h"
#include "fuzz.h"
#include "lib/name_count.h"
#include "report/report.h"

/* A gap in a file's times may stand for any number of empty intervals. */
#define FRAMES_MAX 64

static bool is_perfdata(const struct buffer *input)
{
	return perfdata_recognize(input->items, input->count);
}

static struct error *read_fields(struct listing *listing UNUSED, const struct field *fields,
				 size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fields[i].type == FIELD_TEXT && fields[i].text)
			free(xstrdup(fields[i].text));
	return NULL;
}

static void format_frame(const struct frame *frame, enum report_format format)
{
	AUTO_FREE char *text = NULL;
	size_t length;
	FILE *out = open_memstream(&text, &length);
	struct report_config config = {
		.format = format,
		.out = out,
		.notes = out,
		.scopes = frame->scopes,
		.separator = ",",
		.intervals = true,
		.width = 80,
	};
	struct report *report = report_create(&config);

	require(report_frame(report, frame) == 0);
	report_destroy(report);
	fclose(out);
	require(!memchr(text, '\033', length));
}

/* The input's length chooses among the options, so that a seed stays a valid file. */
static void read_input(const struct buffer *input)
{
	static const scope_set scopes[] = {
		SCOPE_BIT(SCOPE_SYMBOL) | SCOPE_BIT(SCOPE_DSO) | SCOPE_BIT(SCOPE_STACK),
		CPU_SCOPES | TASK_SCOPES,
		SCOPE_BIT(SCOPE_ALL),
	};
	size_t choice = input->count;
	struct listing listing = { .emit = read_fields };
	struct source_config config = {
		.delay_ns = choice % 5 < 2 ? 10 * NS_PER_MS : 0,
		.from = { choice % 17 < 3 ? MOMENT_FROM_END : MOMENT_NONE, 2 * NS_PER_S },
		.samples = is_perfdata(input) && choice % 7 == 0 ? &listing : NULL,
		.records = is_perfdata(input) && choice % 7 == 1 ? &listing : NULL,
	};
	struct demand demand = { .collector = choice % 3 ? COLLECTOR_COUNTING : COLLECTOR_SAMPLING,
				 .scopes = scopes[choice % 3],
				 .focus = identity_of(SCOPE_ALL),
				 .regroup_ns = choice % 13 < 4 ? 2 * NS_PER_S : 0 };
	CLEANUP(source_destroy) struct source *source = NULL;
	CLEANUP(error_free) struct error *error = input_open(fuzz_file(input), &config, &source);

	if (!error)
		error = source->ops->configure(source, &demand);
	for (size_t frames = 0; !error && frames < FRAMES_MAX; frames++) {
		CLEANUP(frame_unref) struct frame *frame = NULL;

		error = source->ops->read(source, &frame);
		if (!frame)
			break;
		format_frame(frame, (choice / 11 + frames) % (REPORT_FOLDED + 1));
	}
}

/* The table of names hides a lost reference from the leak checker. */
static void read_and_count_names(const struct buffer *input)
{
	size_t names = name_count();

	read_input(input);
	require(name_count() == names);
}

void fuzz_perfdata(const struct buffer *input)
{
	if (is_perfdata(input))
		read_and_count_names(input);
}

void fuzz_replay(const struct buffer *input)
{
	if (replay_recognize(input->items, input->count))
		read_and_count_names(input);
}

void fuzz_perfstat(const struct buffer *input)
{
	if (!is_perfdata(input))
		read_and_count_names(input);
}

/* The input is read as a segment and, since checksums stop most changes, as a block's content. */
void fuzz_recorder(const struct buffer *input)
{
	AUTO_VEC struct buffer segment = { 0 };

	if (input->count >= BLOCK_MAGIC_SIZE &&
	    !memcmp(input->items, BLOCK_MAGIC, BLOCK_MAGIC_SIZE)) {
		read_and_count_names(input);
		return;
	}
	for (enum collector id = 0; id < COLLECTOR_COUNT; id++)
		block_pack(&segment,
			   (struct block_header){ .collector = (uint16_t)id, .to_ns = INT64_MAX },
			   input);
	if (segment.count)
		read_and_count_names(&segment);
}
