#include "file/span.h"

#include <sys/param.h>

#include "base/nls.h"
#include "base/units.h"

#define NS_PER_DAY (86400 * NS_PER_S)

struct error *span_read(struct source *reader, struct file_span *out)
{
	for (bool has_ended = false; !has_ended;) {
		CLEANUP(frame_unref) struct frame *frame = NULL;

		TRY(reader->ops->read(reader, &frame));
		has_ended = !frame || frame->last;
		if (!frame || (frame->kind != FRAME_INTERVAL && !frame->sampling.last_ns))
			continue;

		struct time_range span = frame_span(frame);

		out->range = out->range.to_ns ? range_join(out->range, span) : span;
		out->has_clock = frame->wall_ns;
	}
	if (!out->range.to_ns)
		return error_new(ERROR_USAGE,
				 _("it holds only totals, which cannot be divided by time"));
	return NULL;
}

static uint64_t resolve(struct time_range span, struct typed_moment moment, uint64_t latest_ns)
{
	switch (moment.kind) {
	case MOMENT_OF_DAY:
		return calendar_latest(moment.ns, latest_ns);
	case MOMENT_FROM_START:
		return span.from_ns + moment.ns;
	case MOMENT_FROM_END:
		return excess(span.to_ns, moment.ns);
	default:
		return moment.ns;
	}
}

static bool needs_clock(struct typed_moment moment)
{
	return moment.kind == MOMENT_DATE || moment.kind == MOMENT_OF_DAY;
}

static struct error *empty_range(const struct file_span *span)
{
	AUTO_FREE char *from = calendar_format(span->range.from_ns);
	AUTO_FREE char *to = calendar_format(span->range.to_ns);

	if (!span->has_clock)
		return error_new(ERROR_USAGE, _("nothing lies in that range: it lasts %.1f s"),
				 ns_to_seconds(span->range.to_ns - span->range.from_ns));
	return error_new(ERROR_USAGE, _("nothing lies in that range: it runs from %s to %s"), from,
			 to);
}

/* A time of day that is not in the span means the nearer of the two around it. */
static uint64_t nearest_around(struct time_range span, struct typed_moment moment,
			       uint64_t found_ns)
{
	if (moment.kind != MOMENT_OF_DAY || (found_ns >= span.from_ns && found_ns <= span.to_ns))
		return found_ns;

	uint64_t before_ns = calendar_latest(moment.ns, span.from_ns);
	uint64_t after_ns = calendar_latest(moment.ns, span.to_ns + NS_PER_DAY);

	return span.from_ns - before_ns <= excess(after_ns, span.to_ns) ? before_ns : after_ns;
}

struct error *span_resolve(const struct file_span *span, struct typed_moment from,
			   struct typed_moment to, struct time_range *out)
{
	struct time_range whole = span->range;

	if (!span->has_clock && (needs_clock(from) || needs_clock(to)))
		return error_new(
			ERROR_USAGE,
			_("it does not say the time of day: give a time from its start or end, such as 90s or -10m"));

	uint64_t from_ns = from.kind ? resolve(whole, from, whole.to_ns) : whole.from_ns;
	uint64_t latest_ns =
		from.kind ? from_ns + NS_PER_DAY : MAX(whole.to_ns, whole.from_ns + NS_PER_DAY);
	uint64_t to_ns = to.kind ? resolve(whole, to, latest_ns) : whole.to_ns;

	if (to.kind != MOMENT_OF_DAY)
		from_ns = nearest_around(whole, from, from_ns);

	struct time_range range = { MAX(from_ns, whole.from_ns), whole.to_ns };

	if (to_ns > whole.to_ns)
		to_ns = nearest_around(range, to, to_ns);
	range.to_ns = MIN(to_ns, whole.to_ns);
	if (range.from_ns >= range.to_ns)
		return empty_range(span);
	*out = range;
	return NULL;
}
