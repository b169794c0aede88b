/*
 * Turns switch records into samples whose periods are nanoseconds off the CPU.
 *
 * Every wait is timed, but copying a stack at every switch would slow a busy program down. So a
 * wait's stack is the one sampled as the thread left, or else one read from /proc while it lasts,
 * or else, as an estimate, that of a wait of about the same length just before or after it.
 */
#pragma once

#include "model/source.h"
#include "sample/record.h"
#include "sample/sink.h"
#include "symbol/symbolizer.h"

/* What it points to must outlast the result of off_cpu_create. */
struct off_cpu_setup {
	const struct target *target;
	const struct decoder *decoder;
	struct symbolizer *symbolizer;
	struct record_sink *sink; /* takes the samples */
	uint64_t clock_offset_ns; /* from the records' clock to sys_now_ns's */
	bool time_sliced;
};

/* Times are those of sys_now_ns. NULL stands for no off-CPU sampling, and then nothing is done. */
struct off_cpu;

struct off_cpu *off_cpu_create(const struct off_cpu_setup *setup);
void off_cpu_destroy(struct off_cpu *off_cpu);

/* Processes that were there before their events, and so may be waiting without a record of it. */
void off_cpu_add_processes(struct off_cpu *off_cpu, const struct id_list *pids, uint64_t since_ns);
size_t off_cpu_count_threads(const struct off_cpu *off_cpu);
/* Takes the kernel's records of the target in order of time, each before the profile does. */
struct error *off_cpu_feed(struct off_cpu *off_cpu, struct record *record);
/* Reads the stacks that long waits lack and the delays that are due. True if time ran out. */
bool off_cpu_work(struct off_cpu *off_cpu, uint64_t deadline_ns);
/* Before a flush: reads the run-queue delay of every thread that has woken. Not for NULL. */
void off_cpu_read_delays(struct off_cpu *off_cpu);
/* Gives all waiting up to a time, to which the records must have been fed. */
struct error *off_cpu_flush(struct off_cpu *off_cpu, uint64_t now_ns);
