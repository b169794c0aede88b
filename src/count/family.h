/* Inherited counters: on processes with all their threads, or a command with its descendants. */
#pragma once

#include "count/scheme.h"
#include "model/source.h"

struct family;

/* Returns a negative errno, and the refusal, unless every process that lives is covered. */
int family_open(struct scheme *scheme, const struct source_config *config, struct family **out,
		struct refusal *refusal);
void family_close(struct family *family);
/* Fills the "all" row. Processes get a row each on request; a command's cannot be told apart. */
void family_read(struct family *family, const struct demand *demand, struct frame *frame);

/* Says that a process runs, but the kernel has taken its counters away. */
void note_counting_ended(struct note_list *notes, pid_t pid);
