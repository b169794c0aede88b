/* What a binary says about its frames: how to unwind them, and where its functions lie. */
#pragma once

#include "symbol/cfi.h"

#define STUB_SECTIONS 4

/* Set elf, and zero the rest. Each part is read when it is first needed. */
struct unwind_table {
	const struct elf_file *elf;
	struct cfi *eh_frame, *debug_frame;
	bool has_sought_eh_frame, has_sought_debug_frame, has_sought_index, has_sought_stubs;
	bool is_damaged;	/* the index leads to an entry that cannot be read */
	uint64_t index_address; /* of .eh_frame_hdr or else .eh_frame, from which entries count */
	VEC(struct fde_entry) index;
	uint32_t *sizes;		    /* of each entry's function; 0 until it is read */
	struct extent stubs[STUB_SECTIONS]; /* .plt is the first */
};

void unwind_table_deinit(struct unwind_table *table);
/* From .eh_frame, or for the code that linkers and the kernel leave out of it. */
bool unwind_table_find(struct unwind_table *table, uint64_t address, struct unwind_rule *out);
/* From the .debug_frame of the binary, or else of its debug file, which may be NULL. */
bool unwind_table_find_debug(struct unwind_table *table, const struct elf_file *debug,
			     uint64_t address, struct unwind_rule *out);
/* The range of the entry that covers the address. It needs no libdw. */
bool unwind_table_function(struct unwind_table *table, uint64_t address, struct extent *out);
/* Whether the address is in the PLT, which only jumps on. */
bool unwind_table_is_stub(struct unwind_table *table, uint64_t address);
