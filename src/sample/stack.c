#include "sample/stack.h"

/* A guest's or a hypervisor's addresses mean nothing in the maps of the task that hosts it. */
enum space { SPACE_USER, SPACE_KERNEL, SPACE_FOREIGN };

static enum space space_of_sample(uint16_t misc)
{
	switch (misc & PERF_RECORD_MISC_CPUMODE_MASK) {
	case PERF_RECORD_MISC_KERNEL:
		return SPACE_KERNEL;
	case PERF_RECORD_MISC_USER:
	case PERF_RECORD_MISC_CPUMODE_UNKNOWN:
		return SPACE_USER;
	default:
		return SPACE_FOREIGN;
	}
}

static enum space space_of_marker(uint64_t marker)
{
	if (marker == PERF_CONTEXT_KERNEL)
		return SPACE_KERNEL;
	return marker == PERF_CONTEXT_USER ? SPACE_USER : SPACE_FOREIGN;
}

static struct location locate(struct symbolizer *symbolizer, pid_t pid, uint64_t address,
			      enum space space)
{
	/* Process 0 has no maps. */
	if (space == SPACE_FOREIGN || pid == NO_ID)
		pid = 0;
	return symbolizer_locate(symbolizer, pid, address, space == SPACE_KERNEL);
}

struct location sample_locate(struct symbolizer *symbolizer, const struct record *sample)
{
	return locate(symbolizer, sample->pid, sample->sample.ip, space_of_sample(sample->misc));
}

/*
 * Each space starts where it was interrupted, and goes on with return addresses, which lie just
 * past a call. A precise sample's own address is from a moment before, and may be in a function
 * that has since returned, so it joins the chain only where that lacks the sampled space.
 */
void stack_locate(struct symbolizer *symbolizer, const struct record *sample, struct stack *out)
{
	const enum space sampled = space_of_sample(sample->misc);
	struct words chain = sample->sample.callchain;
	enum space space = sampled;
	bool interrupted = true;
	size_t addresses = 0;

	out->depth = 0;
	out->truncated = false;
	for (size_t i = 0; i < chain.count && !out->truncated; i++) {
		uint64_t address = words_at(chain, i);

		if (address >= PERF_CONTEXT_MAX) {
			space = space_of_marker(address);
			interrupted = true;
			continue;
		}
		addresses++;
		if (!address)
			continue;
		if (!out->depth && space != sampled)
			out->frames[out->depth++] = sample_locate(symbolizer, sample);

		struct location location =
			locate(symbolizer, sample->pid, address - !interrupted, space);

		/* What is in no mapping is no return address, and nothing beyond it can be trusted.
		 */
		out->truncated = out->depth == STACK_DEPTH_MAX ||
				 (out->depth && space == SPACE_USER && location.object->is_unknown);
		if (!out->truncated)
			out->frames[out->depth++] = location;
		interrupted = false;
	}
	out->truncated |= addresses == sample->sample.callchain_limit;
	if (!out->depth)
		out->frames[out->depth++] = sample_locate(symbolizer, sample);
}
