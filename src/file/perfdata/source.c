#include "file/perfdata/source.h"

#include "file/perfdata/counts.h"
#include "file/perfdata/samples.h"

/* One reading, for one demand: either of samples or of counts. */
struct reading_run {
	struct pass pass;
	struct samples *samples;
	struct counts *counts;
};

struct perfdata_source {
	struct source source;
	struct stream *stream;
	const struct source_config *config;
	struct reading_run *run; /* NULL once the total has been given, or after an error */
};

static void stop(struct perfdata_source *file)
{
	if (!file->run)
		return;
	samples_destroy(file->run->samples);
	counts_destroy(file->run->counts);
	pass_deinit(&file->run->pass);
	free(steal(file->run));
}

static struct error *perfdata_configure(struct source *source, const struct demand *demand)
{
	struct perfdata_source *file = container_of(source, struct perfdata_source, source);

	stop(file);

	struct reading_run *run = file->run = xcalloc(1, sizeof(*run));
	struct error *error = pass_init(&run->pass, file->stream, file->config, demand);

	if (error)
		stop(file);
	else if (run->pass.metadata.sampled)
		run->samples = samples_create(&run->pass, demand);
	else
		run->counts = counts_create(&run->pass, demand);
	return error;
}

static struct error *perfdata_read(struct source *source, struct frame **out)
{
	struct perfdata_source *file = container_of(source, struct perfdata_source, source);
	struct reading_run *run = file->run;

	*out = NULL;
	if (!run)
		return NULL;

	struct error *error =
		run->counts ? counts_read(run->counts, out) : samples_read(run->samples, out);

	if (error || (*out)->kind == FRAME_TOTAL)
		stop(file);
	return error;
}

static void perfdata_destroy(struct source *source)
{
	struct perfdata_source *file = container_of(source, struct perfdata_source, source);

	stop(file);
	stream_close(file->stream);
	free(file);
}

static const struct source_ops perfdata_ops = {
	.configure = perfdata_configure,
	.read = perfdata_read,
	.destroy = perfdata_destroy,
};

struct error *perfdata_source_create(struct stream *stream, const struct source_config *config,
				     struct source **out)
{
	struct perfdata_source *file = xcalloc(1, sizeof(*file));

	*file = (struct perfdata_source){ { .ops = &perfdata_ops }, stream, config, NULL };
	*out = &file->source;
	return NULL;
}
