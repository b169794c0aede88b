#include "file/input.h"

#include "base/nls.h"
#include "file/perfdata/source.h"
#include "file/replay/source.h"
#include "file/stat/source.h"

#define MAGIC_BYTES 8
/* pmtop's header may follow this much of a command's own output. */
#define SEARCH_BYTES 65536

/* Stands in front of the reader, to name the file in its errors. */
struct input {
	struct source source;
	struct source *reader;
	char *name;
	bool refuses_events; /* -e would be ignored without a word */
};

static struct input *input_of(struct source *source)
{
	return container_of(source, struct input, source);
}

static struct error *input_configure(struct source *source, const struct demand *demand)
{
	struct input *input = input_of(source);

	if (demand->events && input->refuses_events)
		return error_new(ERROR_USAGE,
				 _("-e chooses only among the events of perf.data; use --columns"));
	return error_prefix(input->reader->ops->configure(input->reader, demand), "%s",
			    input->name);
}

static struct error *input_read(struct source *source, struct frame **out)
{
	struct input *input = input_of(source);

	return error_prefix(input->reader->ops->read(input->reader, out), "%s", input->name);
}

static void input_destroy(struct source *source)
{
	struct input *input = input_of(source);

	source_destroy(input->reader);
	free(input->name);
	free(input);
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

static struct error *open_reader(struct stream *stream, const struct source_config *config,
				 struct source **out)
{
	if (is_perfdata(stream))
		return perfdata_source_create(stream, config, out);
	if (config->samples || config->records) {
		stream_close(stream);
		return error_new(ERROR_USAGE, _("only perf.data has samples and records to dump"));
	}
	if (is_replay(stream))
		return replay_source_create(stream, config, out);
	return stat_source_create(stream, config, out);
}

struct error *input_open(const char *path, const struct source_config *config, struct source **out)
{
	static const struct source_ops ops = {
		.configure = input_configure,
		.read = input_read,
		.destroy = input_destroy,
	};
	struct stream *stream;
	struct source *reader;

	TRY(stream_open(path, config->interactive, &stream));

	AUTO_FREE char *name = xstrdup(stream_name(stream));
	bool refuses_events = !config->interactive && !is_perfdata(stream);

	TRY(error_prefix(open_reader(stream, config, &reader), "%s", name));

	struct input *input = xcalloc(1, sizeof(*input));

	*input = (struct input){ { .ops = &ops }, reader, steal(name), refuses_events };
	*out = &input->source;
	return NULL;
}
