#include "cli/sources.h"

#include <unistd.h>

#include "cli/column_keys.h"
#include "event/evlist.h"
#include "file/derived.h"
#include "file/input.h"
#include "file/perfdata/writer.h"
#include "live/live.h"

static const char *nameless_recording;

void sources_record_nameless(const char *path)
{
	nameless_recording = path;
}

struct source_config sources_config(const struct options *options)
{
	return (struct source_config){
		.target = options->target,
		.sampling = options->sampling,
		.delay_ns = options->delay_ns,
		.from = options->from,
		.to = options->to,
	};
}

static struct error *open_file(struct opened_source *opened, const struct options *options)
{
	TRY(input_open(options->input, &opened->config, &opened->source));
	if (options->set || options->metrics || target_narrows(&opened->config.target))
		opened->source = derived_source_create(opened->source, &opened->config.target,
						       options->set, options->metrics);
	return NULL;
}

struct error *sources_open(struct opened_source *opened, const struct options *options)
{
	if (options->input)
		return open_file(opened, options);
	TRY(column_keys_check_live(options));
	opened->host = host_discover();
	if (options->set && options_demand(options).collector == COLLECTOR_SAMPLING)
		TRY(evlist_of_sampled_set(opened->host, options->set, &opened->sampled_set));
	if (options->recording)
		TRY(perfdata_writer_create(options->recording, opened->host->machine,
					   &opened->sink));
	if (nameless_recording) {
		TRY(perfdata_writer_create(nameless_recording, opened->host->machine,
					   &opened->sink));
		unlink(steal(nameless_recording));
	}
	opened->source = live_create(opened->host, &opened->config, opened->sink);
	return NULL;
}

struct error *sources_close(struct opened_source *opened, struct error *error)
{
	source_destroy(opened->source);
	if (opened->sink)
		opened->samples_recorded = perfdata_writer_samples(opened->sink);

	CLEANUP(error_free) struct error *unfinished = perfdata_writer_finish(opened->sink, error);

	host_destroy(opened->host);
	return error ? error : steal(unfinished);
}
