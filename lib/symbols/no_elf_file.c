/* This takes the place of elf_file.c in a build without libdw. No file ever opens. */
#include "lib/base/error.h"
#include "lib/symbols/elf_file.h"

#ifndef HAVE_libdw

#pragma GCC diagnostic ignored "-Wunused-parameter"

bool
elf_file_is_supported(GError **err)
{
	return fail(err, "this evtranalyze was built without libdw");
}

struct elf_file *
elf_file_open(const char *path, time_t *changed)
{
	return NULL;
}

void
elf_file_close(struct elf_file *file)
{
	g_assert_not_reached();
}

struct build_id
elf_file_build_id(const struct elf_file *file)
{
	g_assert_not_reached();
}

const char *
elf_file_debug_link(const struct elf_file *file, uint32_t *crc)
{
	g_assert_not_reached();
}

uint32_t
elf_file_crc(const struct elf_file *file)
{
	g_assert_not_reached();
}

bool
elf_file_address(const struct elf_file *file, enum module_origin origin, uint64_t *offset)
{
	g_assert_not_reached();
}

void
elf_file_add_functions(const struct elf_file *file, GArray *functions)
{
	g_assert_not_reached();
}

bool
elf_file_unwind(struct elf_file *file, uint64_t address, struct thread_image *thread)
{
	g_assert_not_reached();
}

#endif
