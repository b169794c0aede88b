/* The machine's memory, storage I/O and pressure, and each CPU's run-queue delay. */
#pragma once

#include "count/stats/growth.h"
#include "model/frame.h"

struct machine_stats {
	uint64_t round;
	struct kernel_total totals[QUANTITY_COUNT];
	VEC(struct kernel_total) delays; /* by CPU */
};

/* Fills the "all" row, unless the frame is of only some CPUs, and the CPU rows that it has. */
void machine_stats_read(struct machine_stats *stats, quantity_set wanted, bool is_whole_machine,
			struct frame *frame);
void machine_stats_deinit(struct machine_stats *stats);

/* Reads the total of "some" from PSI's file of the quantity: DIRECTORY/cpuSUFFIX. */
bool pressure_read(const char *directory, size_t quantity, const char *suffix, uint64_t *out_ns);
