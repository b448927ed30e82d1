#include "lib/record/callchains.h"

#include <limits.h>
#include <sys/stat.h>

#include "lib/record/machine.h"
#include "lib/symbols/symbolizer.h"

/* A JIT may map code without end, and a search goes through them all. */
#define MAX_MAPPINGS 4096

struct live_mapping {
	uint64_t start, end, offset, inode;
	name_id path;	  /* as the process sees it; 0 for memory with no file */
	module_id module; /* 0 until a frame lies in it */
};

struct callchains {
	struct trace_info info;
	struct symbolizer *symbolizer;
	GHashTable *processes; /* an array of struct live_mapping by pid, the latest last */
	struct idmap files;    /* a module_id by a hash of the file's identity */
	struct idmap modules;  /* that some file has */
};

struct callchains *
callchains_new(const struct trace_info *info, const struct symbols *kallsyms)
{
	struct callchains *all = g_new0(struct callchains, 1);

	all->info.host = info->host;
	all->info.kernel = info->kernel;
	/* Each file is checked by its inode, so none is too new. */
	all->symbolizer = symbolizer_new(&all->info, LONG_MAX);
	symbolizer_use(all->symbolizer, kallsyms, NULL);
	all->processes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	return all;
}

void
callchains_free(struct callchains *all)
{
	symbolizer_free(all->symbolizer);
	g_hash_table_unref(all->processes);
	idmap_clear(&all->files, NULL);
	idmap_clear(&all->modules, NULL);
	g_free(all);
}

static GArray *
start_process(struct callchains *all, pid_t pid, GArray *inherited)
{
	GArray *mappings = inherited ? g_array_copy(inherited)
				     : g_array_new(FALSE, FALSE, sizeof(struct live_mapping));

	g_hash_table_insert(all->processes, GINT_TO_POINTER(pid), mappings);
	return mappings;
}

static void
add_mapping(GArray *mappings, struct live_mapping mapping, const char *path)
{
	struct live_mapping *older = (void *)mappings->data;
	guint kept = 0;

	for (guint i = mappings->len == MAX_MAPPINGS; i < mappings->len; i++)
		if (older[i].start < mapping.start || older[i].end > mapping.end)
			older[kept++] = older[i];
	mapping.path = mapping_is_anonymous(path) ? 0 : name_intern(path, SIZE_MAX);
	g_array_append_val(g_array_set_size(mappings, kept), mapping);
}

/* A line is such as "7f10a000-7f10c000 r-xp 00028000 fe:00 1835 /usr/lib/libc.so.6". */
static GArray *
read_mappings(struct callchains *all, pid_t pid)
{
	g_autofree char *text = machine_read("/proc/%d/maps", pid);
	GArray *mappings = start_process(all, pid, NULL);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *range = strsep(&line, " ");
		const char *mode = strsep(&line, " "), *offset = strsep(&line, " ");
		struct live_mapping mapping = { .start = g_ascii_strtoull(range, &range, 16) };

		if (!strsep(&line, " ") || !line || !strchr(mode, 'x') || *range != '-')
			continue;
		mapping.end = g_ascii_strtoull(range + 1, NULL, 16);
		mapping.offset = g_ascii_strtoull(offset, NULL, 16);
		mapping.inode = g_ascii_strtoull(line, &line, 10);
		add_mapping(mappings, mapping, g_strchug(line));
	}
	return mappings;
}

/* An unknown process is one whose fork was lost, or whose first thread has exited. */
static GArray *
mappings_of(struct callchains *all, pid_t pid)
{
	GArray *mappings = g_hash_table_lookup(all->processes, GINT_TO_POINTER(pid));

	return mappings ? mappings : read_mappings(all, pid);
}

void
callchains_add_process(struct callchains *all, pid_t pid)
{
	mappings_of(all, pid);
}

static void
take_mmap2(struct callchains *all, struct cursor body)
{
	const pid_t pid = (pid_t)cursor_u32(&body);
	struct live_mapping mapping = { 0 };

	cursor_u32(&body); /* its thread */
	mapping.start = cursor_u64(&body);
	mapping.end = mapping.start + cursor_u64(&body);
	mapping.offset = cursor_u64(&body);
	cursor_u64(&body); /* the device */
	mapping.inode = cursor_u64(&body);
	cursor_take(&body, 16); /* the inode's generation, the protection and the flags */

	g_autofree char *path =
		g_strndup((const char *)body.base + body.offset, cursor_left(&body));

	add_mapping(mappings_of(all, pid), mapping, path);
}

void
callchains_take_record(struct callchains *all, const struct ring_record *record)
{
	const struct perf_task task = perf_task_of(record);

	if (record->type == PERF_RECORD_MMAP2)
		take_mmap2(all, record->body);
	else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		start_process(all, task.pid, NULL);
	else if (record->type == PERF_RECORD_FORK && task.pid == task.tid)
		start_process(all, task.pid, mappings_of(all, record->pid));
	else if (record->type == PERF_RECORD_EXIT && task.pid == task.tid)
		g_hash_table_remove(all->processes, GINT_TO_POINTER(task.pid));
}

/* Returns the module of the file at a path, or 0 if that is not the file that was mapped. */
static module_id
module_at(struct callchains *all, const char *path, uint64_t inode)
{
	struct stat file;

	if (stat(path, &file) != 0 || file.st_ino != inode)
		return 0;

	const uint64_t key = idmap_hash(idmap_hash(idmap_hash(file.st_dev) + inode) +
					(uint64_t)file.st_mtim.tv_sec * NS_PER_SECOND +
					(uint64_t)file.st_mtim.tv_nsec);
	module_id module = GPOINTER_TO_UINT(idmap_get(&all->files, key));

	if (module)
		return module;

	time_t changed;
	g_autoptr(ElfFile) elf = elf_file_open(path, &changed);

	module = elf ? module_intern(
			       &(struct module){ path, elf_file_build_id(elf), FROM_FILE_START })
		     : 0;
	/* A file without a build id that replaces another would be given the other's symbols. */
	if (!module || (!*elf_file_build_id(elf).text && idmap_get(&all->modules, module)))
		return 0;
	idmap_set(&all->files, key, GUINT_TO_POINTER(module));
	idmap_set(&all->modules, module, all);
	return module;
}

/* A container's files are found through its root. A module with no folder is never looked for. */
static module_id
find_module(struct callchains *all, const struct live_mapping *mapping, pid_t pid)
{
	if (!mapping->path)
		return module_of_jit(pid);

	const char *path = name_text(mapping->path);
	g_autofree char *rooted = g_strdup_printf("/proc/%d/root%s", pid, path);
	g_autofree char *name = g_path_get_basename(path);
	module_id module = *path == '/' ? module_at(all, path, mapping->inode) : 0;

	if (!module && *path == '/')
		module = module_at(all, rooted, mapping->inode);
	return module ? module
		      : module_intern(&(struct module){ .path = name, .origin = FROM_FILE_START });
}

static struct frame
user_frame(struct callchains *all, GArray *mappings, pid_t pid, uint64_t address)
{
	for (guint i = mappings->len; i--;) {
		struct live_mapping *mapping = &g_array_index(mappings, struct live_mapping, i);

		if (address < mapping->start || address >= mapping->end)
			continue;
		if (!mapping->module)
			mapping->module = find_module(all, mapping, pid);
		return (struct frame){ mapping->path ? address - mapping->start + mapping->offset
						     : address,
				       0, mapping->module };
	}
	return (struct frame){ address, 0, MODULE_UNKNOWN };
}

void
callchains_decode(struct callchains *all, struct cursor addresses, pid_t pid,
		  struct callchain *chain)
{
	GArray *mappings = NULL;
	uint64_t context = 0;

	for (chain->count = 0;
	     cursor_left(&addresses) >= sizeof(context) && chain->count < MAX_FRAMES;) {
		const uint64_t address = cursor_u64(&addresses);
		struct frame frame = { .address = address };

		if (address >= (uint64_t)PERF_CONTEXT_MAX) {
			context = address;
			mappings = context == (uint64_t)PERF_CONTEXT_USER && pid > 0
					   ? mappings_of(all, pid)
					   : NULL;
			continue;
		}
		if (mappings && address)
			frame = user_frame(all, mappings, pid, address);
		else if (context != (uint64_t)PERF_CONTEXT_KERNEL)
			continue;
		frame.symbol = symbolizer_function(all->symbolizer, &frame);
		chain->frames[chain->count++] = frame;
	}
}
