/* Follows what each process has mapped, and so turns addresses into locations. */
#pragma once

#include "base/note.h"
#include "symbol/jit.h"
#include "symbol/mapping.h"
#include "symbol/object.h"

enum symbol_origin {
	SYMBOLS_LIVE,	  /* this machine, now: /proc is consulted */
	SYMBOLS_RECORDED, /* a file: only binaries and a kernel with the recorded build id */
};

struct symbolizer;

struct symbolizer *symbolizer_create(enum symbol_origin origin);
void symbolizer_destroy(struct symbolizer *symbolizer);
DEFINE_CLEANUP(struct symbolizer *, symbolizer_destroy)

/* Records, to be given in time order. pid is always the process, not the thread. */
void symbolizer_map(struct symbolizer *symbolizer, pid_t pid, const struct mapping *mapping);
/* A new thread has the pid of its parent, and changes nothing. */
void symbolizer_fork(struct symbolizer *symbolizer, pid_t parent, pid_t child);
void symbolizer_exec(struct symbolizer *symbolizer, pid_t pid);
/*
 * Live, for the EXIT of a first thread: the maps go once /proc has no thread left. Recorded, for
 * that of the last.
 */
void symbolizer_exit(struct symbolizer *symbolizer, pid_t pid);
/* A KSYMBOL record: code, such as a BPF program, that the kernel added or removed. */
void symbolizer_kernel_symbol(struct symbolizer *symbolizer, uint64_t start, uint64_t length,
			      const char *name, bool removed);

/* Whether the mapping would replace code that the process is known to have. */
bool symbolizer_overlaps(const struct symbolizer *symbolizer, pid_t pid,
			 const struct mapping *mapping);

/* Of the samples to come, on CLOCK_MONOTONIC; 0 if unknown. Generated code changes with time. */
void symbolizer_set_time(struct symbolizer *symbolizer, uint64_t time_ns);
/*
 * Quick enough for every sample. The object is borrowed until the symbolizer's next record,
 * sample or tick. A live process that was not seen to start has its /proc maps read on its first
 * sample.
 */
struct location symbolizer_locate(struct symbolizer *symbolizer, pid_t pid, uint64_t address,
				  bool kernel);

struct jits *symbolizer_jits(struct symbolizer *symbolizer);
/* Borrowed until the next tick. */
struct object *symbolizer_kernel(const struct symbolizer *symbolizer);
/* Live: loads now what samples would have had loaded later. */
void symbolizer_load_process(struct symbolizer *symbolizer, pid_t pid);

/* Live: records were lost, so each process's maps are read again on its next sample. */
void symbolizer_lost_records(struct symbolizer *symbolizer);
/* Live: call once an interval, to free what ended processes left and to notice new modules. */
void symbolizer_tick(struct symbolizer *symbolizer);

/* Recorded: an entry of the build id table, before or after the maps that it describes. */
void symbolizer_build_id(struct symbolizer *symbolizer, const char *path,
			 const struct build_id *build_id);
/*
 * Recorded: where a recording that this machine made stores no build id, accepts a file with
 * the mapping's inode that has not changed since a time in nanoseconds from the epoch.
 */
void symbolizer_trust_inodes(struct symbolizer *symbolizer, uint64_t since_wall_ns);

/* Adds the reasons why code that was sampled has no names. */
void symbolizer_notes(const struct symbolizer *symbolizer, struct note_list *notes);
