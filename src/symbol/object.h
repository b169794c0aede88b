/*
 * Objects: a binary, the kernel or a JIT's code, each shared by all the processes that map it.
 * A location is an offset in one, and outlives the process that ran it.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "symbol/debug_info.h"
#include "symbol/disassemble.h"
#include "symbol/source_file.h"
#include "symbol/unwind_rule.h"

#define KERNEL_NAME "[kernel]"

struct object;

/* Those that return a name give a new reference, or NULL. Only symbol and destroy are needed. */
struct object_ops {
	/* Opens, a step at a time, the files that step would. True when there are no more. */
	bool (*open)(struct object *object);
	/* Loads for a millisecond or so. True when there is no more to load. */
	bool (*step)(struct object *object);
	name_t (*symbol)(struct object *object, uint64_t offset);
	/* For an object that spans several. */
	name_t (*dso)(struct object *object, uint64_t offset);
	/* The address that its symbols have for an offset, where that is another. */
	uint64_t (*address)(struct object *object, uint64_t offset);
	/* The addresses of the function, whether it has a name or not. The size may be 0. */
	bool (*function)(struct object *object, uint64_t offset, struct extent *out);
	/* Needs nothing loaded. Code without this is taken to keep frame pointers. */
	void (*unwind)(struct object *object, uint64_t offset, struct unwind_rule *out);
	/* These two need wants_debug_info. */
	void (*inlined)(struct object *object, uint64_t offset, struct inlined_list *out);
	bool (*line)(struct object *object, uint64_t offset, struct source_line *out);
	void (*disassemble)(struct object *object, struct extent function,
			    struct instruction_list *out);
	void (*destroy)(struct object *object);
};

struct object {
	const struct object_ops *ops;
	unsigned int references;
	name_t dso;
	bool kernel;
	bool is_volatile; /* an offset may get another name later, as in a live JIT's code */
	bool loaded;	  /* cleared to have step called again */
	bool is_unknown;  /* it stands for the addresses that no mapping covers */
	bool wants_debug_info;
	struct table frames, rules;  /* what has been found since it was loaded, by offset */
	struct table functions;	     /* frames without inlined calls, by their function's extent */
	struct table distinct_rules; /* owns the rules, by a hash of their content */
	VEC(struct inline_stack *) stacks; /* owns the frames of both */
};

void object_init(struct object *object, const struct object_ops *ops, const char *dso, bool kernel);
/* One with nothing to load: all of it is one function, or if that is NULL, nameless. */
struct object *object_create_plain(const char *dso, const char *function, bool kernel);

/* Equal locations have equal fields, so they serve as keys. The object is never NULL. */
struct location {
	struct object *object;
	uint64_t offset;
};

struct symbol_info {
	name_t symbol; /* demangled; else the offset of the function or of the location: "0x1a2b" */
	name_t dso;    /* "libc.so.6", "[kernel]", "[ext4]", "[vdso]", "[jit]", "[unknown]" */
	/* Tells two of one name apart: where it starts, or if inlined is declared. May be NULL. */
	name_t address;
	bool named; /* a symbol covers it */
	bool inlined;
};

/* The function at a location, and then those that are inlined there, from the outermost in. */
struct inline_stack {
	size_t count;
	struct symbol_info items[];
};

/* Whoever keeps a location holds a reference to its object, which may outlive its symbolizer. */
struct object *object_ref(struct object *object);
void object_unref(struct object *object);
DEFINE_CLEANUP(struct object *, object_unref)

/*
 * Opens the files that hold its symbols, which may be out of reach once its process has gone, and
 * reads none of them. Takes a deadline and returns as object_load does.
 */
bool object_open(struct object *object, uint64_t deadline_ns);
/*
 * Reads symbols until they are all in, which returns true, or until a time on sys_now_ns's clock.
 * Each call gets somewhere, and overruns by a few milliseconds at most. Cheap once loaded.
 */
bool object_load(struct object *object, uint64_t deadline_ns);
/* Has source lines and inlined calls loaded as well, which may leave it unloaded again. */
void object_want_debug_info(struct object *object);

/* Borrowed until the next call for this object. Loads whatever is still to be loaded first. */
const struct inline_stack *location_frames(struct location location);
/* Likewise borrowed, and never NULL. It reads no symbols, and is quick from the second time. */
const struct unwind_rule *location_unwind_rule(struct location location);
/* The first of its frames, with new references. Hidden kernel code is all named "[kernel]". */
struct symbol_info location_describe(struct location location);
void symbol_info_release(struct symbol_info *info);
/* A new reference to an object that keeps the location's present name; NULL if it has none. */
struct object *location_snapshot(struct location location);
/* Only the object's name, a new reference. It loads nothing but a live kernel's list. */
name_t location_dso(struct location location);
/* False without line tables or libdw; else release the line. */
bool location_line(struct location location, struct source_line *out);
/* As objdump has it. */
uint64_t location_address(struct location location);
/* Appends the instructions of the function, as far as they can be told. */
void location_disassemble(struct location location, struct instruction_list *out);
