/* perf's event syntax, taken apart without asking what the names mean. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vec.h"

struct modifiers {
	bool user, kernel, hypervisor; /* none of them means all */
	bool guest, host;	       /* likewise */
	bool not_idle;
	bool reserves; /* pinned or exclusive, which pmtop does not do */
	unsigned int precision;
};

/* "head:modifiers" or "head/terms/modifiers" */
struct event_spec {
	char *text; /* all of it, as typed */
	char *head;
	char *terms; /* NULL without slashes */
	struct modifiers modifiers;
	unsigned int group; /* the number of its braces, from 1; or 0 */
};

struct event_specs {
	VEC_FIELDS(struct event_spec);
};

/* In both, the result needs its deinit after a failure too. */
struct error *event_spec_parse(const char *text, struct event_spec *out);
void event_spec_deinit(struct event_spec *spec);
#define AUTO_SPEC __attribute__((cleanup(event_spec_deinit)))
/* A group's modifiers are added to each member's, and to its text. */
struct error *event_specs_parse(const char *list, struct event_specs *out);
void event_specs_deinit(struct event_specs *specs);
#define AUTO_SPECS __attribute__((cleanup(event_specs_deinit)))

/* Decimal, or hexadecimal after 0x. As in perf, a leading zero does not mean octal. */
bool event_number_parse(const char *text, uint64_t *out);
void modifiers_apply(const struct modifiers *modifiers, struct perf_event_attr *attr);

/* For those who find these faults only once the names are known. */
struct error *bad_modifiers(const char *text);
struct error *too_many_events(void);
struct error *misplaced_sampling_rate(const char *text);
