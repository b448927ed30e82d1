#include "lib/symbols/binary.h"

#include <unistd.h>

#include "lib/symbols/demangle.h"
#include "lib/symbols/files.h"
#include "lib/symbols/functions.h"

#define DEBUG_FOLDER "/usr/lib/debug"

/* A path from a trace must not lead out of --symfs. */
static bool
is_plain_path(const char *path)
{
	return *path == '/' && !strstr(path, "/../");
}

/* Frees the path. Without a build id, a file that has changed since `recorded` is refused. */
static void
try_file(struct binary *binary, const struct module *module, char *path, const time_t *recorded)
{
	time_t changed = 0;
	g_autoptr(ElfFile) file = binary->file ? NULL : elf_file_open(path, &changed);

	g_free(path);
	if (!file)
		return;
	if (*module->build_id.text
		    ? strcmp(elf_file_build_id(file).text, module->build_id.text) == 0
		    : !recorded || changed <= *recorded) {
		binary->file = g_steal_pointer(&file);
		binary->status = BINARY_FOUND;
	} else {
		binary->status = BINARY_DIFFERENT;
	}
}

static void
find_file(struct binary *binary, const struct module *module, const struct binary_search *search)
{
	static const char *const cached_as[] = { "/elf", "/vdso", "" };
	const char *build_id = module->build_id.text;

	if (search->symfs && is_plain_path(module->path))
		try_file(binary, module, g_strconcat(search->symfs, module->path, NULL), NULL);
	if (is_plain_path(module->path) && (*build_id || (search->is_this_host && !search->symfs)))
		try_file(binary, module, g_strdup(module->path), &search->recorded);
	for (size_t i = 0; *build_id && i < G_N_ELEMENTS(cached_as); i++)
		try_file(binary, module, build_id_cache_path(build_id, cached_as[i]), NULL);
}

/* Frees the path. The CRC counts only where there is no build id. */
static void
try_debug_file(struct binary *binary, char *path, uint32_t crc)
{
	time_t changed;
	g_autoptr(ElfFile) file = binary->debug ? NULL : elf_file_open(path, &changed);
	const struct build_id wanted = elf_file_build_id(binary->file);

	g_free(path);
	if (file && (*wanted.text ? strcmp(elf_file_build_id(file).text, wanted.text) == 0
				  : elf_file_crc(file) == crc))
		binary->debug = g_steal_pointer(&file);
}

/* These are the places in which gdb looks. */
static void
find_debug_file(struct binary *binary, const struct module *module, const char *root)
{
	const struct build_id build_id = elf_file_build_id(binary->file);
	g_autofree char *debug_root = g_strconcat(root, DEBUG_FOLDER, NULL);
	g_autofree char *folder = g_path_get_dirname(module->path);
	uint32_t crc = 0;
	const char *link = elf_file_debug_link(binary->file, &crc);

	if (*build_id.text) {
		try_debug_file(binary, build_id_path(debug_root, build_id.text, ".debug"), crc);
		try_debug_file(binary, build_id_cache_path(build_id.text, "/debug"), crc);
	}
	if (!link || strchr(link, '/') || !is_plain_path(module->path))
		return;
	try_debug_file(binary, g_strconcat(root, folder, "/", link, NULL), crc);
	try_debug_file(binary, g_strconcat(root, folder, "/.debug/", link, NULL), crc);
	try_debug_file(binary, g_strconcat(debug_root, folder, "/", link, NULL), crc);
}

/* Anyone can write in /tmp, so a map there must be the user's or root's, as in perf. */
static void
find_jit_map(struct binary *binary, const struct module *module, const struct binary_search *search)
{
	g_autofree char *path = g_strconcat(search->symfs ? search->symfs : "", module->path, NULL);
	struct stat status;
	g_autoptr(GString) text =
		search->symfs || search->is_this_host ? regular_file_read(path, &status) : NULL;

	if (!text || (!search->symfs && status.st_uid && geteuid() && status.st_uid != geteuid()))
		return;
	binary->functions = functions_of_jit_map(text->str);
	binary->jit_map = g_steal_pointer(&text);
	binary->status = BINARY_FOUND;
}

struct binary *
binary_open(const struct module *module, const struct binary_search *search)
{
	struct binary *binary = g_new(struct binary, 1);

	*binary = (struct binary){ .status = BINARY_MISSING, .origin = module->origin };
	(module->origin == FROM_ADDRESS_ZERO ? find_jit_map : find_file)(binary, module, search);
	if (binary->file && search->symfs)
		find_debug_file(binary, module, search->symfs);
	if (binary->file)
		find_debug_file(binary, module, "");
	return binary;
}

void
binary_close(void *self)
{
	struct binary *binary = self;

	g_clear_pointer(&binary->file, elf_file_close);
	g_clear_pointer(&binary->debug, elf_file_close);
	g_clear_pointer(&binary->functions, g_array_unref);
	if (binary->jit_map)
		g_string_free(binary->jit_map, TRUE);
	g_free(binary);
}

name_id
binary_function(struct binary *binary, uint64_t offset)
{
	if (binary->jit_map) {
		const char *name = functions_find(binary->functions, offset);

		return name ? name_intern(name, SIZE_MAX) : 0;
	}
	if (!binary->file || !elf_file_address(binary->file, binary->origin, &offset))
		return 0;
	if (!binary->functions) {
		binary->functions = functions_new();
		if (binary->debug)
			elf_file_add_functions(binary->debug, binary->functions);
		if (!binary->functions->len)
			elf_file_add_functions(binary->file, binary->functions);
		functions_sort(binary->functions);
	}

	const char *symbol = functions_find(binary->functions, offset);

	return symbol ? demangle(symbol) : 0;
}

bool
binary_unwind(struct binary *binary, uint64_t offset, struct thread_image *thread)
{
	return binary->file && elf_file_address(binary->file, binary->origin, &offset) &&
	       (elf_file_unwind(binary->file, offset, thread) ||
		(binary->debug && elf_file_unwind(binary->debug, offset, thread)));
}
