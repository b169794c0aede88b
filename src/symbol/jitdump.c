#include "symbol/jitdump.h"

#include <sys/param.h>

#include "base/scanner.h"
#include "base/table.h"
#include "base/text.h"
#include "symbol/demangle.h"
#include "symbol/ranges.h"

#define MAGIC 0x4a695444
#define VERSION_MAX 2
#define FLAG_ARCH_TIMESTAMP 1

#define HEADER_SIZE 40
#define PREFIX_SIZE 16
/* The name follows, and then the code. */
#define LOAD_SIZE 56
#define MOVE_SIZE 64
#define RECORD_SIZE_MAX (1U << 30)

#define READ_SIZE 32768
#define JIT_NAME_MAX 1024

enum record_type { JIT_CODE_LOAD, JIT_CODE_MOVE };

/* A function's arrival at an address. */
struct placement {
	uint64_t time_ns;
	uint64_t position; /* of the LOAD record, which has its name */
	uint64_t code_index;
};

struct jitdump {
	struct regular_file file;
	uint64_t position; /* of the next record; 0 before the header */
	bool swapped, untimed, damaged;
	VEC(struct placement) placements;
	struct ranges code; /* each name is the index of a placement */
	struct table
		by_index; /* a LOAD's position, by its code index; kept from the first MOVE on */
	size_t indexed;	  /* how many placements are in that */
	uint64_t newest_ns;
};

struct load {
	uint64_t address, size, code_index;
};

pid_t jitdump_pid(const char *path)
{
	const char *name = basename(path);
	char *end;

	if (!starts_with(name, "jit-"))
		return 0;

	long pid = strtol(name + strlen("jit-"), &end, 10);

	return starts_with(end, ".dump") && pid > 0 && pid <= INT32_MAX ? (pid_t)pid : 0;
}

struct jitdump *jitdump_create(struct regular_file file)
{
	struct jitdump *dump = xcalloc(1, sizeof(*dump));

	dump->file = file;
	return dump;
}

static void forget(struct jitdump *dump)
{
	vec_free(&dump->placements);
	ranges_deinit(&dump->code);
	table_deinit(&dump->by_index);
	*dump = (struct jitdump){ .file = dump->file, .damaged = dump->damaged };
}

void jitdump_destroy(struct jitdump *dump)
{
	if (!dump)
		return;
	forget(dump);
	sys_regular_close(&dump->file);
	free(dump);
}

uint64_t jitdump_size_read(const struct jitdump *dump)
{
	return dump->position;
}

bool jitdump_is_damaged(const struct jitdump *dump)
{
	return dump->damaged;
}

/* Returns the header's size, or 0 if it is none. */
static uint32_t read_header(struct jitdump *dump, struct scanner header)
{
	uint32_t magic = scan_u32(&header);

	dump->swapped = header.swapped = magic == bswap_32(MAGIC);

	uint32_t version = scan_u32(&header);
	uint32_t size = scan_u32(&header);

	scan_part(&header, 3 * sizeof(uint32_t) + sizeof(uint64_t)); /* machine, pid and time */
	dump->untimed = scan_u64(&header) & FLAG_ARCH_TIMESTAMP;
	if ((magic != MAGIC && !dump->swapped) || version > VERSION_MAX || size < HEADER_SIZE ||
	    size > READ_SIZE)
		return 0;
	return size;
}

/* From after the prefix. A MOVE has the old address before the new one. */
static struct load scan_load(struct scanner *body, enum record_type type)
{
	struct load load;

	scan_part(body, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* pid, tid and vma */
	if (type == JIT_CODE_MOVE)
		scan_u64(body);
	load.address = scan_u64(body);
	load.size = scan_u64(body);
	load.code_index = scan_u64(body);
	return load;
}

/* 0 if there was no such LOAD. */
static uint64_t position_of(struct jitdump *dump, uint64_t code_index)
{
	for (; dump->indexed < dump->placements.count; dump->indexed++) {
		const struct placement *each = &dump->placements.items[dump->indexed];

		table_take(&dump->by_index, each->code_index);
		if (each->position)
			/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
			table_add(&dump->by_index, each->code_index,
				  (void *)(uintptr_t)each->position);
	}
	return (uintptr_t)table_get(&dump->by_index, code_index);
}

/* Returns the record's size, or 0 if it cannot be one. Adds it only if all of it is written. */
static uint32_t read_record(struct jitdump *dump, struct scanner record, uint64_t written)
{
	uint32_t type = scan_u32(&record);
	uint32_t size = scan_u32(&record);
	uint64_t time_ns = scan_u64(&record);

	if (size < PREFIX_SIZE || size > RECORD_SIZE_MAX)
		return 0;
	if (size > written || type > JIT_CODE_MOVE)
		return size;

	struct load load = scan_load(&record, type);

	if (type == JIT_CODE_LOAD ? size <= LOAD_SIZE || load.size >= size - LOAD_SIZE
				  : size < MOVE_SIZE)
		return 0;
	/* With code missing, a later function could be given an earlier one's name. */
	if (dump->placements.count == RANGES_MAX)
		return 0;

	uint64_t position =
		type == JIT_CODE_LOAD ? dump->position : position_of(dump, load.code_index);

	ranges_add(&dump->code, load.address, load.size, (uint32_t)dump->placements.count, 0);
	vec_push(&dump->placements, (struct placement){ time_ns, position, load.code_index });
	dump->newest_ns = MAX(dump->newest_ns, time_ns);
	return size;
}

bool jitdump_step(struct jitdump *dump)
{
	uint64_t file_size = sys_regular_status(&dump->file).size;
	unsigned char bytes[READ_SIZE];

	if (file_size < dump->position)
		forget(dump);
	if (dump->damaged || file_size == dump->position)
		return true;

	uint64_t start = dump->position;
	ssize_t length =
		sys_regular_read(&dump->file, bytes, MIN(READ_SIZE, file_size - start), start);

	while (length > 0 && dump->position - start < (uint64_t)length) {
		size_t used = (size_t)(dump->position - start), left = (size_t)length - used;
		uint64_t written = file_size - dump->position;
		struct scanner record = { bytes + used, left, .swapped = dump->swapped };

		if (written < (dump->position ? PREFIX_SIZE : HEADER_SIZE))
			return true;
		if (left < MIN(MOVE_SIZE, written))
			break;

		uint32_t size = dump->position ? read_record(dump, record, written)
					       : read_header(dump, record);

		dump->damaged = !size;
		if (dump->damaged)
			forget(dump);
		if (dump->damaged || size > written)
			return true;
		dump->position += size;
	}
	return dump->position == start;
}

static name_t read_name(const struct jitdump *dump, const struct placement *placement)
{
	char bytes[LOAD_SIZE + JIT_NAME_MAX] = { 0 };
	struct scanner record = { (const unsigned char *)bytes, LOAD_SIZE,
				  .swapped = dump->swapped };

	if (!placement->position || sys_regular_read(&dump->file, bytes, sizeof(bytes) - 1,
						     placement->position) <= LOAD_SIZE)
		return NULL;

	uint32_t type = scan_u32(&record);
	uint32_t size = scan_u32(&record);

	scan_u64(&record);

	struct load load = scan_load(&record, JIT_CODE_LOAD);

	/* The file may have been written afresh. */
	if (type != JIT_CODE_LOAD || load.code_index != placement->code_index || load.size >= size)
		return NULL;
	bytes[MIN(size - load.size, sizeof(bytes) - 1)] = '\0';

	const char *name = bytes + LOAD_SIZE;

	/* LLVM gives the linker's names. Others have an "@" that begins no version. */
	return starts_with(name, "_Z") ? demangle(name) : *name ? name_new(name) : NULL;
}

struct search {
	const struct jitdump *dump;
	struct time_span span;
	const struct placement *initial; /* the latest at the span's first moment */
	VEC(const struct placement *) later;
};

static void consider(const struct range *range, void *context)
{
	struct search *search = context;
	const struct placement *each = &search->dump->placements.items[range->name];
	const struct placement *initial = search->initial;

	if (each->time_ns > search->span.last_ns)
		return;
	if (each->time_ns > search->span.first_ns)
		vec_push(&search->later, each);
	else if (!initial || each->time_ns > initial->time_ns ||
		 (each->time_ns == initial->time_ns && each > initial))
		search->initial = each;
}

bool jitdump_replaces(struct jitdump *dump, uint64_t address, struct time_span span)
{
	struct search search = { dump, .span = span };

	if (dump->untimed || !span.first_ns || span.first_ns >= dump->newest_ns)
		return false;
	ranges_find(&dump->code, address, consider, &search);

	bool replaces = search.later.count;

	vec_free(&search.later);
	return replaces;
}

name_t jitdump_find(struct jitdump *dump, uint64_t address, struct time_span span)
{
	struct search search = { dump, .span = dump->untimed ? ANY_TIME : span };

	ranges_find(&dump->code, address, consider, &search);
	if (!search.initial && !search.span.first_ns && search.later.count)
		search.initial = search.later.items[0];

	name_t name = search.initial ? read_name(dump, search.initial) : NULL;

	for (size_t i = 0; name && i < search.later.count; i++) {
		CLEANUP(name_unref) name_t other = read_name(dump, search.later.items[i]);

		if (other != name)
			name_unref(steal(name));
	}
	vec_free(&search.later);
	return name;
}
