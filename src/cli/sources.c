#include "cli/sources.h"

#include "count/counters.h"
#include "file/input.h"
#include "sample/sampler.h"

struct source_config sources_config(const struct options *options)
{
	return (struct source_config){
		.target = options->target,
		.sampling = options->sampling,
		.delay_ns = options->delay_ns,
		.interactive = !options->batch,
	};
}

struct error *sources_open(const struct options *options, struct host *host,
			   const struct source_config *config, const struct demand *demand,
			   struct record_sink *sink, struct source **out)
{
	CLEANUP(source_destroy) struct source *source = NULL;

	if (options->input)
		TRY(input_open(options->input, config, &source));
	else if (demand->sampling)
		TRY(sampler_open(host, config, sink, &source));
	else
		TRY(counters_open(host, config, &source));
	TRY(source->ops->configure(source, demand));
	*out = steal(source);
	return NULL;
}
