/* One fuzz target for each parser. A target crashes or aborts when it finds a fault. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "model/frame.h"

#define require(condition) ((condition) ? (void)0 : abort())

typedef void fuzz_fn(const struct buffer *input);

fuzz_fn fuzz_perfdata, fuzz_perfstat, fuzz_recorder, fuzz_replay;
fuzz_fn fuzz_events, fuzz_formula, fuzz_settings, fuzz_tables;
fuzz_fn fuzz_proc, fuzz_jit, fuzz_jitdump;
fuzz_fn fuzz_elf, fuzz_gopclntab, fuzz_dwarf;

/* Runs the target that $PMTOP_FUZZ names. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a nameless file that holds the input, until the next call. */
const char *fuzz_file(const struct buffer *input);
/* A frame in which "cycles" counted as much as can be, and "a" nothing. */
struct frame *fuzz_frame(void);
