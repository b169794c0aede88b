/* The recorder: keeps a live session's frames in a directory, within a bound. */
#pragma once

#include "base/units.h"
#include "model/frame.h"

#define KEEP_AGE_MIN_NS (60 * NS_PER_S)
#define KEEP_BYTES_MIN (100 << 10)

/* Each is 0 for no bound. */
struct keep {
	uint64_t age_ns, bytes;
};

struct recorder;

/*
 * Makes the directory if need be, and locks it. A keep without any bound stands for the one that
 * the directory was last recorded with, or else the default.
 */
struct error *recorder_open(const char *path, struct keep keep, struct recorder **out);
/*
 * Frames are stored every few seconds. An error, such as a full disk, costs those seconds and
 * nothing else: the recorder can go on.
 */
struct error *recorder_add(struct recorder *recorder, struct frame *frame);
/* Whether the last attempt to store failed. */
bool recorder_is_failing(const struct recorder *recorder);
/* Stores what is left, and frees it. NULL passes. */
struct error *recorder_close(struct recorder *recorder);
