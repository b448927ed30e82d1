#include "lib/symbols/symbolizer.h"

#include <inttypes.h>
#include <pthread.h>
#include <sys/utsname.h>

#include "lib/base/numbering.h"
#include "lib/symbols/binary.h"

#define MAX_FRAMES_KEPT (384 * 1024)
/* Each binary is mapped, and so is its debug file, and the kernel limits a process's mappings. */
#define MAX_BINARIES 16384
#define MODULES_NAMED 3
#define LABEL_SIZE 320

struct frame_names {
	name_id function;
	name_id label; /* 0 until it is asked for */
};

struct symbolizer {
	const struct trace_info *info;
	struct traced_code code;
	const struct symbols *kallsyms;
	struct binary_search search;

	pthread_mutex_t lock; /* of all that follows */
	struct numbering frames;
	GArray *names;		   /* for each of the frames */
	struct frame_names unkept; /* of the last that there was no room for */
	struct idmap binaries;
	struct local_kernel local_kernel;
	bool has_sought_kernel;
	GPtrArray *missing, *different; /* the names of such modules */
};

struct symbolizer *
symbolizer_new(const struct trace_info *info, time_t recorded)
{
	struct symbolizer *symbolizer = g_new(struct symbolizer, 1);

	*symbolizer =
		(struct symbolizer){ .info = info,
				     .search.recorded = recorded,
				     .names = g_array_new(FALSE, FALSE, sizeof(struct frame_names)),
				     .missing = g_ptr_array_new(),
				     .different = g_ptr_array_new() };
	pthread_mutex_init(&symbolizer->lock, NULL);
	return symbolizer;
}

void
symbolizer_free(struct symbolizer *symbolizer)
{
	mappings_clear(&symbolizer->code.mappings);
	pthread_mutex_destroy(&symbolizer->lock);
	numbering_clear(&symbolizer->frames);
	g_array_unref(symbolizer->names);
	idmap_clear(&symbolizer->binaries, binary_close);
	local_kernel_clear(&symbolizer->local_kernel);
	g_ptr_array_unref(symbolizer->missing);
	g_ptr_array_unref(symbolizer->different);
	g_free(symbolizer);
}

struct traced_code *
symbolizer_code(struct symbolizer *symbolizer)
{
	return &symbolizer->code;
}

void
symbolizer_use(struct symbolizer *symbolizer, const struct symbols *kallsyms, const char *symfs)
{
	if (kallsyms)
		symbolizer->kallsyms = kallsyms;
	if (symfs)
		symbolizer->search.symfs = symfs;
}

static bool
is_this_host(const struct trace_info *info)
{
	struct utsname host;

	return uname(&host) == 0 && g_strcmp0(info->host, host.nodename) == 0 &&
	       g_strcmp0(info->kernel, host.release) == 0;
}

/* Returns NULL for a frame that is in no module. */
static struct binary *
binary_of(struct symbolizer *symbolizer, const struct frame *frame)
{
	struct binary *binary = idmap_get(&symbolizer->binaries, frame->module);

	if (binary || frame->module == MODULE_UNKNOWN || symbolizer->binaries.count == MAX_BINARIES)
		return binary;

	const struct module module = module_of(frame->module);

	symbolizer->search.is_this_host = is_this_host(symbolizer->info);
	binary = binary_open(&module, &symbolizer->search);
	idmap_set(&symbolizer->binaries, frame->module, binary);
	if (binary->status != BINARY_FOUND && *module.path == '/')
		g_ptr_array_add(binary->status == BINARY_MISSING ? symbolizer->missing
								 : symbolizer->different,
				(char *)text_intern(module_name(frame->module)));
	return binary;
}

static const struct mapping *
kernel_mapping(const struct symbolizer *symbolizer, uint64_t address)
{
	return process_mapping(mappings_view(&symbolizer->code.mappings, PID_KERNEL, TICKS_MAX),
			       address);
}

static const char *
kernel_function(struct symbolizer *symbolizer, uint64_t address)
{
	const struct traced_code *code = &symbolizer->code;
	const struct symbols *symbols = symbolizer->kallsyms;

	if (symbols || (code->symbols && (symbols = code->symbols(code->self))))
		return symbols_find(symbols, address);
	if (!symbolizer->has_sought_kernel)
		symbolizer->local_kernel = local_kernel_find(&code->kernel);
	symbolizer->has_sought_kernel = true;
	return local_kernel_function(&symbolizer->local_kernel, address,
				     kernel_mapping(symbolizer, address));
}

static name_id
look_up(struct symbolizer *symbolizer, const struct frame *frame)
{
	if (frame->module == MODULE_KERNEL)
		return name_for(kernel_function(symbolizer, frame->address));

	struct binary *binary =
		frame->address == OFFSET_UNKNOWN ? NULL : binary_of(symbolizer, frame);

	return binary ? binary_function(binary, frame->address) : 0;
}

static struct frame_names *
names_of(struct symbolizer *symbolizer, const struct frame *frame)
{
	const uint32_t number =
		numbering_get(&symbolizer->frames, frame, sizeof(*frame), MAX_FRAMES_KEPT);

	if (!number || number > symbolizer->names->len)
		symbolizer->unkept = (struct frame_names){ look_up(symbolizer, frame), 0 };
	if (number > symbolizer->names->len)
		g_array_append_val(symbolizer->names, symbolizer->unkept);
	return number ? &g_array_index(symbolizer->names, struct frame_names, number - 1)
		      : &symbolizer->unkept;
}

static name_id
function_of(struct symbolizer *symbolizer, const struct frame *frame)
{
	return frame->symbol || frame->module == MODULE_UNKNOWN
		       ? frame->symbol
		       : names_of(symbolizer, frame)->function;
}

name_id
symbolizer_function(struct symbolizer *symbolizer, const struct frame *frame)
{
	pthread_mutex_lock(&symbolizer->lock);

	const name_id function = function_of(symbolizer, frame);

	pthread_mutex_unlock(&symbolizer->lock);
	return function;
}

static const char *
spell_place(const struct symbolizer *symbolizer, struct frame frame, char text[LABEL_SIZE])
{
	const struct mapping *kernel =
		frame.module == MODULE_KERNEL ? kernel_mapping(symbolizer, frame.address) : NULL;

	if (kernel)
		frame = (struct frame){ frame.address - kernel->start, 0, kernel->module };
	if (frame.module == MODULE_KERNEL || frame.module == MODULE_UNKNOWN)
		g_snprintf(text, LABEL_SIZE, "0x%" PRIx64, frame.address);
	else if (frame.address == OFFSET_UNKNOWN)
		g_snprintf(text, LABEL_SIZE,
			   *module_name(frame.module) == '[' ? "%.255s" : "[%.255s]",
			   module_name(frame.module));
	else
		g_snprintf(text, LABEL_SIZE, "%.255s+0x%" PRIx64, module_name(frame.module),
			   frame.address);
	return text;
}

name_id
symbolizer_label(struct symbolizer *symbolizer, const struct frame *frame)
{
	char text[LABEL_SIZE];

	if (frame->symbol)
		return frame->symbol;
	pthread_mutex_lock(&symbolizer->lock);

	struct frame_names *names = names_of(symbolizer, frame);

	if (!names->label)
		names->label = names->function ? names->function
					       : name_for(spell_place(symbolizer, *frame, text));

	const name_id label = names->label;

	pthread_mutex_unlock(&symbolizer->lock);
	return label;
}

void
field_frames(struct field_list *list, const char *name, struct symbolizer *symbolizer,
	     struct frame *frames, size_t count)
{
	char text[LABEL_SIZE];

	pthread_mutex_lock(&symbolizer->lock);
	for (size_t i = 0; i < count; i++)
		frames[i].symbol = function_of(symbolizer, &frames[i]);
	pthread_mutex_unlock(&symbolizer->lock);
	field_array_begin(list, name);
	for (size_t i = 0; i < count; i++)
		field_string(list, NULL,
			     frames[i].symbol ? name_text(frames[i].symbol)
					      : spell_place(symbolizer, frames[i], text));
	field_array_end(list);
}

size_t
symbolizer_unwind(struct symbolizer *symbolizer, struct process_view process,
		  struct thread_image thread, struct frame *frames, size_t room)
{
	/* Pointer authentication signs a return address in the bits above these. */
	const uint64_t address_bits = (UINT64_C(1) << 48) - 1;
	size_t count = 0;

	pthread_mutex_lock(&symbolizer->lock);
	while (count < room && thread.pc) {
		/* A return address may be past the end of the function that made the call. */
		const struct frame frame =
			process_frame(process, (thread.pc & address_bits) - !thread.is_interrupted);
		struct binary *binary = binary_of(symbolizer, &frame);
		const uint64_t pc = thread.pc, sp = thread.registers[thread.stack_pointer];

		frames[count++] = frame;
		if (!binary || !binary_unwind(binary, frame.address, &thread) ||
		    (thread.pc == pc && thread.registers[thread.stack_pointer] == sp))
			break;
	}
	pthread_mutex_unlock(&symbolizer->lock);
	return count;
}

static int
compare_names(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* They are sorted, as threads may have met them in any order. */
static void
append_modules(GString *out, const char *before, GPtrArray *names)
{
	if (!names->len)
		return;
	g_ptr_array_sort(names, compare_names);
	g_string_append(out, before);
	for (guint i = 0; i < MIN(names->len, MODULES_NAMED); i++)
		g_string_append_printf(out, "%s%s", i ? ", " : "", (const char *)names->pdata[i]);
	if (names->len > MODULES_NAMED)
		g_string_append_printf(out, " and %u more", names->len - MODULES_NAMED);
	g_string_append(out, ". ");
}

char *
symbolizer_missing_text(struct symbolizer *symbolizer)
{
	g_autoptr(GError) lack = NULL;

	if (!symbolizer->missing->len && !symbolizer->different->len)
		return NULL;
	if (!elf_file_is_supported(&lack))
		return g_strdup_printf("User frames have no names: %s.", lack->message);

	GString *text = g_string_new(NULL);

	append_modules(text, "There are no symbols for ", symbolizer->missing);
	append_modules(text,
		       "These files are not the builds that were traced: ", symbolizer->different);
	g_string_append(text,
			symbolizer->search.symfs
				? "Copy the traced machine's files into the --symfs folder."
				: "Give a copy of the traced machine's files with --symfs DIR.");
	return g_string_free(text, FALSE);
}
