#include "fuzz.h"

#include <err.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct {
	const char *name;
	fuzz_fn *run;
} targets[] = {
	{ "perfdata", fuzz_perfdata }, { "perfstat", fuzz_perfstat },
	{ "replay", fuzz_replay },     { "recorder", fuzz_recorder },
	{ "events", fuzz_events },     { "formula", fuzz_formula },
	{ "settings", fuzz_settings }, { "proc", fuzz_proc },
	{ "jit", fuzz_jit },	       { "elf", fuzz_elf },
	{ "jitdump", fuzz_jitdump },   { "gopclntab", fuzz_gopclntab },
	{ "dwarf", fuzz_dwarf },       { "tables", fuzz_tables },
};

static fuzz_fn *chosen_target(void)
{
	const char *name = getenv("PMTOP_FUZZ");

	for (size_t i = 0; name && i < ARRAY_SIZE(targets); i++)
		if (strcmp(name, targets[i].name) == 0)
			return targets[i].run;
	errx(2, "PMTOP_FUZZ must name a target");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* With no room to spare, so that ASan sees a read past the NUL. */
	AUTO_VEC struct buffer input = { .items = xcalloc(size + 1, 1), .count = size };

	if (size)
		memcpy(input.items, data, size);
	chosen_target()(&input);
	return 0;
}

const char *fuzz_file(const struct buffer *input)
{
	static char path[32];
	static int fd = -1;

	if (fd < 0) {
		fd = memfd_create("input", MFD_CLOEXEC);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	require(ftruncate(fd, 0) == 0);
	require(pwrite(fd, input->items, input->count, 0) == (ssize_t)input->count);
	return path;
}

struct frame *fuzz_frame(void)
{
	CLEANUP(machine_unref) struct machine *machine = machine_create();
	CLEANUP(event_list_unref) struct event_list *events = event_list_create();

	event_list_add(events, &(struct event_info){ .name = "cycles" });
	event_list_add(events, &(struct event_info){ .name = "a" });

	struct frame *frame = frame_create(machine, events);

	frame->interval_ns = 1000;
	frame_all(frame)->values[0] = value_from_deltas(UINT64_MAX, 1000, 10);
	frame_all(frame)->values[1] = value_from_deltas(0, 1000, 1000);
	return frame;
}
