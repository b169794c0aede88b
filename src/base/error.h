/*
 * A function that can fail returns an error, or NULL for success, and puts its result in a
 * trailing parameter. The text is one translated line: what failed, why, and the remedy.
 */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"

enum error_kind {
	ERROR_SYSTEM,
	ERROR_USAGE,	   /* the user named something that does not exist or parse */
	ERROR_DENIED,	   /* more privilege would help */
	ERROR_UNSUPPORTED, /* this machine or build cannot do it */
	ERROR_FORMAT,	   /* a file's content is damaged or ambiguous */
};

struct error {
	enum error_kind kind;
	int errnum; /* 0 when no system call failed */
	char *text; /* may quote untrusted names: front ends clean it */
};

/* Takes either sign. */
bool errno_means_denied(int errnum);

struct error *error_new(enum error_kind kind, const char *format, ...) PRINTF_LIKE(2, 3)
	__attribute__((returns_nonnull));
/* Appends ": " and the description of errnum, which may have either sign. */
struct error *error_errno(int errnum, const char *format, ...) PRINTF_LIKE(2, 3)
	__attribute__((returns_nonnull));
/* Puts a subject, such as a file name, and ": " in front. NULL passes through. */
struct error *error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
void error_free(struct error *error);
DEFINE_CLEANUP(struct error *, error_free)

/* Returns from the calling function if the call fails. */
#define TRY(call)                                \
	do {                                     \
		struct error *failure_ = (call); \
		if (failure_)                    \
			return failure_;         \
	} while (0)
