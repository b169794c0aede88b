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

size_t stack_locate(struct symbolizer *symbolizer, const struct record *sample,
		    struct location *out, size_t room)
{
	const enum space sampled = space_of_sample(sample->misc);
	struct words chain = sample->sample.callchain;
	enum space space = sampled;
	bool interrupted = true, first = true;
	size_t count = 0;

	out[count++] = locate(symbolizer, sample->pid, sample->sample.ip, space);
	for (size_t i = 0; i < chain.count && count < room; i++) {
		uint64_t address = words_at(chain, i);

		if (address >= PERF_CONTEXT_MAX) {
			space = space_of_marker(address);
			interrupted = true;
			continue;
		}
		/*
		 * The chain starts with the sampled instruction again. Each space starts where it
		 * was interrupted, and goes on with return addresses, which lie just past a call.
		 */
		if (address && !(first && space == sampled))
			out[count++] = locate(symbolizer, sample->pid,
					      interrupted ? address : address - 1, space);
		first = interrupted = false;
	}
	return count;
}
