/* A module is interned as a name: its origin, its build id, a space and its path. */
#include "lib/symbols/module.h"

struct build_id
build_id_of(struct cursor bytes)
{
	struct build_id id = { 0 };
	size_t size = MIN(bytes.length, MAX_BUILD_ID_BYTES);

	if (size == MAX_BUILD_ID_BYTES && !load_u32(bytes.base + size - 4, false))
		size -= 4;
	for (size_t i = 0; i < size; i++)
		g_snprintf(id.text + 2 * i, 3, "%02x", bytes.base[i]);
	return id;
}

module_id
module_intern(const struct module *module)
{
	g_autofree char *text = g_strconcat((const char[]){ (char)module->origin, '\0' },
					    module->build_id.text, " ", module->path, NULL);

	return name_for(text);
}

module_id
module_of_jit(int32_t pid)
{
	char path[sizeof("/tmp/perf--2147483648.map")];

	g_snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	return module_intern(&(struct module){ .path = path, .origin = FROM_ADDRESS_ZERO });
}

struct module
module_of(module_id id)
{
	const char *text = name_text(id), *space = strchr(text, ' ');
	struct module module = { .path = space + 1, .origin = (enum module_origin)text[0] };

	memcpy(module.build_id.text, text + 1, (size_t)(space - text - 1));
	return module;
}

const char *
module_name(module_id id)
{
	const char *path = module_of(id).path, *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* These are the names that perf takes for a JIT's memory. */
bool
mapping_is_anonymous(const char *path)
{
	static const char *const starts[] = { "//anon", "[anon",  "/dev/zero", "/anon_hugepage",
					      "[heap]", "[stack", "/SYSV",     "/memfd:" };

	for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
		if (g_str_has_prefix(path, starts[i]))
			return true;
	return false;
}
