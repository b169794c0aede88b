#include "sample/sink.h"

#include "sample/record.h"

struct error *sink_describe_unwound(struct record_sink *sink, const struct decoder *decoder)
{
	struct decoder stored = *decoder;
	AUTO_FREE struct recorded_attr *attrs = xcalloc(decoder->attrs.count, sizeof(*attrs));

	stored.attrs.items =
		memcpy(attrs, decoder->attrs.items, decoder->attrs.count * sizeof(*attrs));
	vec_foreach (recorded, &stored.attrs) {
		struct perf_event_attr *attr = &recorded->attr;

		/* Off-CPU sampling stores none of the switches that it samples. */
		if (recorded->event == NO_ID && attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES) {
			attr->config = PERF_COUNT_SW_DUMMY;
			recorded->name = attrs[0].name;
		}
		if (!attr_copies_stack(attr))
			continue;
		attr->sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
		attr->sample_regs_user = attr->sample_stack_user = attr->exclude_callchain_user = 0;
		attr->sample_max_stack = UINT16_MAX;
	}
	return sink->describe(sink, &stored);
}
