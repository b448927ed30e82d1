#include "lib/symbols/kernel_image.h"

#include <inttypes.h>

#include "lib/symbols/files.h"

#define NT_GNU_BUILD_ID 3

static struct cursor
take_padded(struct cursor *c, uint32_t size)
{
	const struct cursor part = cursor_part(c, size);

	cursor_take(c, -size % 4);
	return part;
}

static struct build_id
running_build_id(void)
{
	struct stat status;
	g_autoptr(GString) notes = regular_file_read("/sys/kernel/notes", &status);
	struct cursor c =
		cursor_over(notes ? notes->str : "", notes ? notes->len : 0, HOST_IS_BIG_ENDIAN);

	while (cursor_left(&c)) {
		const uint32_t name_size = cursor_u32(&c), size = cursor_u32(&c);
		const uint32_t type = cursor_u32(&c);
		struct cursor name = take_padded(&c, name_size);
		const struct cursor content = take_padded(&c, size);

		if (type == NT_GNU_BUILD_ID && cursor_match(&name, "GNU", sizeof("GNU")))
			return build_id_of(content);
	}
	return (struct build_id){ "" };
}

static struct symbols *
read_kallsyms(const char *path)
{
	struct stat status;
	g_autoptr(GString) text = regular_file_read(path, &status);

	return text ? symbols_parse(text->str, text->len) : NULL;
}

struct symbols *
running_kernel_symbols(void)
{
	return read_kallsyms("/proc/kallsyms");
}

/* Takes the symbols, which may be NULL, and finds how far they lie from the traced kernel's. */
static struct local_kernel
match_symbols(struct symbols *taken, const struct kernel_image *image)
{
	g_autoptr(Symbols) symbols = taken;
	const uint64_t anchor = symbols ? symbols_address(symbols, image->anchor) : 0;

	if (!anchor)
		return (struct local_kernel){ 0 };

	const uint64_t end = symbols_address(symbols, "_etext");

	return (struct local_kernel){ g_steal_pointer(&symbols), anchor - image->anchor_address,
				      end, NULL };
}

struct local_kernel
local_kernel_find(const struct kernel_image *image)
{
	struct local_kernel kernel = { 0 };
	struct stat status;

	if (!*image->build_id.text || !image->anchor)
		return kernel;
	if (strcmp(running_build_id().text, image->build_id.text) == 0)
		kernel = match_symbols(running_kernel_symbols(), image);
	if (kernel.symbols && !kernel.shift) {
		kernel.modules = regular_file_read("/proc/modules", &status);
		return kernel;
	}
	local_kernel_clear(&kernel);

	g_autofree char *cached = build_id_cache_path(image->build_id.text, "/kallsyms");

	return match_symbols(read_kallsyms(cached), image);
}

void
local_kernel_clear(struct local_kernel *kernel)
{
	symbols_free(kernel->symbols);
	if (kernel->modules)
		g_string_free(kernel->modules, TRUE);
	*kernel = (struct local_kernel){ 0 };
}

/* A line of /proc/modules is such as "ext4 1130496 1 - Live 0xffffffffc0460000". */
static bool
is_still_loaded(const GString *modules, const struct mapping *mapping)
{
	g_autofree char *address = g_strdup_printf(" 0x%" PRIx64, mapping->start);
	const char *file = module_name(mapping->module), *line = strstr(modules->str, address);

	file += *file == '[';

	g_autofree char *name = g_strdelimit(g_strndup(file, strcspn(file, ".]")), "-", '_');

	while (line && line > modules->str && line[-1] != '\n')
		line--;
	return line && g_str_has_prefix(line, name) && line[strlen(name)] == ' ';
}

const char *
local_kernel_function(const struct local_kernel *kernel, uint64_t address,
		      const struct mapping *mapping)
{
	const char *name = symbols_find(kernel->symbols, address + kernel->shift);

	if (!name)
		return NULL;
	/* A module may have been loaded elsewhere since, and only the running kernel tells. */
	if (mapping && !g_str_has_prefix(module_name(mapping->module), "[kernel."))
		return kernel->modules && is_still_loaded(kernel->modules, mapping) ? name : NULL;
	return address + kernel->shift < kernel->end ? name : NULL;
}
