#include "symbol/build_id.h"

#include <elf.h>
#include <sys/param.h>

#include "sys/fs.h"

static uint8_t padded_byte(const struct build_id *id, size_t index)
{
	return index < id->size ? id->bytes[index] : 0;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	for (size_t i = 0; i < BUILD_ID_MAX; i++)
		if (padded_byte(a, i) != padded_byte(b, i))
			return false;
	return a->size && b->size;
}

char *build_id_path(const struct build_id *id)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "%02x/", id->bytes[0]);
	for (size_t i = 1; i < MIN(id->size, BUILD_ID_MAX); i++)
		buffer_printf(&path, "%02x", id->bytes[i]);
	return path.items;
}

struct build_id build_id_from_notes(const void *notes, size_t size)
{
	struct build_id id = { 0 };
	const char *bytes = notes;
	Elf32_Nhdr note;

	for (uint64_t at = 0; at + sizeof(note) <= size;) {
		memcpy(&note, bytes + at, sizeof(note));

		uint64_t name = at + sizeof(note);
		uint64_t content = name + roundup((uint64_t)note.n_namesz, sizeof(uint32_t));

		at = content + roundup((uint64_t)note.n_descsz, sizeof(uint32_t));
		if (at <= size && note.n_type == NT_GNU_BUILD_ID &&
		    note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) == 0) {
			id.size = (uint8_t)MIN(note.n_descsz, BUILD_ID_MAX);
			memcpy(id.bytes, bytes + content, id.size);
			break;
		}
	}
	return id;
}

struct build_id build_id_of_kernel(void)
{
	AUTO_VEC struct buffer notes = { 0 };

	sys_read_file(&notes, "/sys/kernel/notes");
	return build_id_from_notes(notes.items, notes.count);
}

struct build_id build_id_of_module(const char *name)
{
	AUTO_VEC struct buffer notes = { 0 };

	sys_read_file(&notes, "/sys/module/%s/notes/.note.gnu.build-id", name);
	return build_id_from_notes(notes.items, notes.count);
}
