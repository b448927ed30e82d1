#include "lib/read/perf/user_stacks.h"

/* In a call chain, these say whose frames follow. A cookie follows the last. */
#define PERF_CONTEXT_KERNEL ((uint64_t)-128)
#define PERF_CONTEXT_USER ((uint64_t)-512)
#define PERF_CONTEXT_USER_DEFERRED ((uint64_t)-640)
#define PERF_CONTEXT_MAX ((uint64_t)-4095)

#define PERF_SAMPLE_REGS_ABI_64 2
#define PROT_EXEC 4
#define KERNEL_PATH "[kernel.kallsyms]"
#define MAX_PATH_LENGTH 4096

/* A cookie is a CPU's number, and above that an odd count, so these bits of it run densely. */
#define COOKIE_SHIFT 33
#define COOKIES_IN_PAGE 256
#define MAX_COOKIE_PAGES 32768

static char *
path_in(struct cursor body)
{
	const size_t length = MIN(cursor_left(&body), MAX_PATH_LENGTH);

	return g_strndup(length ? (const char *)body.base + body.offset : "", length);
}

/* Parses what MMAP2 has before its path. Returns false if the mapping cannot hold code. */
static bool
parse_mmap2(struct cursor *body, uint16_t misc, struct build_id *build_id)
{
	struct cursor identity = cursor_part(body, 24); /* or else a device and an inode */
	const uint8_t size = cursor_u8(&identity);
	const uint32_t protection = cursor_u32(body);

	cursor_u32(body); /* flags */
	cursor_take(&identity, 3);
	if (misc & MISC_MMAP_BUILD_ID)
		*build_id = build_id_of(cursor_part(&identity, size));
	return !protection || protection & PROT_EXEC;
}

static void
add_mmap(struct traced_code *code, const struct perf_record *record)
{
	struct cursor body = record_body(record);
	struct mapping mapping = { .time = record->time, .pid = (int32_t)cursor_u32(&body) };
	struct module module = { .origin = FROM_FILE_START };

	cursor_u32(&body); /* its thread */
	mapping.start = cursor_u64(&body);
	mapping.end = mapping.start + cursor_u64(&body);
	mapping.offset = cursor_u64(&body);
	if ((record->type == PERF_RECORD_MMAP2 &&
	     !parse_mmap2(&body, record->misc, &module.build_id)) ||
	    body.overrun || record->misc & MISC_MMAP_DATA)
		return;

	g_autofree char *path = path_in(body);
	const bool is_jit = mapping_is_anonymous(path);

	module.path = path;
	if (mapping.pid == PID_KERNEL && g_str_has_prefix(path, KERNEL_PATH)) {
		code->kernel.anchor = text_intern(path + strlen(KERNEL_PATH));
		code->kernel.anchor_address = mapping.offset;
		if (*module.build_id.text)
			code->kernel.build_id = module.build_id;
		module.path = KERNEL_PATH;
	} else if (is_jit) {
		mapping.offset = mapping.start;
	}
	mapping.module = is_jit ? module_of_jit(mapping.pid) : module_intern(&module);
	mappings_add(&code->mappings, mapping);
}

static uint64_t
page_of_cookie(uint64_t cookie, size_t *index)
{
	*index = cookie >> COOKIE_SHIFT & (COOKIES_IN_PAGE - 1);
	return cookie ^ (uint64_t)*index << COOKIE_SHIFT;
}

static void
add_deferred(struct user_stacks *stacks, struct cursor body)
{
	struct frame frames[MAX_FRAMES];
	size_t count = 0, index;
	const uint64_t page = page_of_cookie(cursor_u64(&body), &index);

	for (uint64_t left = cursor_u64(&body); left && count < MAX_FRAMES; left--) {
		const uint64_t address = cursor_u64(&body);

		if (body.overrun)
			return;
		if (address < PERF_CONTEXT_MAX)
			frames[count++] = (struct frame){ address, 0, MODULE_UNKNOWN };
	}
	if (stacks->cookies.count == MAX_COOKIE_PAGES)
		return;

	stack_id *ids = idmap_ensure(&stacks->cookies, page, COOKIES_IN_PAGE * sizeof(*ids));

	ids[index] = stacks_intern(&stacks->deferred, frames, count);
}

void
user_stacks_take_record(struct user_stacks *stacks, const struct perf_record *record)
{
	struct traced_code *code = symbolizer_code(stacks->symbolizer);
	struct cursor body = record_body(record);
	const int32_t pid = (int32_t)cursor_u32(&body), parent = (int32_t)cursor_u32(&body);

	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		add_mmap(code, record);
	else if (record->type == PERF_RECORD_CALLCHAIN_DEFERRED)
		add_deferred(stacks, record_body(record));
	else if (record->type == PERF_RECORD_FORK && record->time && pid != parent)
		mappings_add_process(&code->mappings, pid, parent, record->time);
	else if (record->type == PERF_RECORD_COMM && record->time && record->misc & MISC_COMM_EXEC)
		mappings_add_process(&code->mappings, pid, PID_NONE, record->time);
}

void
user_stacks_add_build_id(struct user_stacks *stacks, uint16_t misc, struct cursor body)
{
	struct traced_code *code = symbolizer_code(stacks->symbolizer);
	const int32_t machine = (int32_t)cursor_u32(&body);
	struct cursor bytes = cursor_part(&body, MAX_BUILD_ID_BYTES);
	const uint8_t size = cursor_u8(&body);

	/* Any other machine is a guest. */
	if (!cursor_take(&body, 3) || machine != PID_KERNEL)
		return;

	g_autofree char *path = path_in(body);
	const struct build_id id =
		build_id_of(misc & MISC_BUILD_ID_SIZE ? cursor_part(&bytes, size) : bytes);

	if (strcmp(path, KERNEL_PATH) == 0)
		code->kernel.build_id = id;
	else
		mappings_add_build_id(&code->mappings, path, id);
}

bool
user_stacks_parse_build_ids(struct user_stacks *stacks, struct cursor entries)
{
	for (const uint8_t *bytes; cursor_left(&entries) >= RECORD_HEADER_SIZE &&
				   (bytes = cursor_take(&entries, RECORD_HEADER_SIZE));) {
		const struct record_header header = record_header_at(bytes, entries.big_endian);

		if (header.size < RECORD_HEADER_SIZE)
			return false;
		user_stacks_add_build_id(stacks, header.misc,
					 cursor_part(&entries, header.size - RECORD_HEADER_SIZE));
	}
	return !entries.overrun;
}

void
user_stacks_clear(struct user_stacks *stacks)
{
	stacks_clear(&stacks->deferred);
	idmap_clear(&stacks->cookies, g_free);
}

static stack_id
deferred_stack(const struct user_stacks *stacks, uint64_t cookie)
{
	size_t index;
	const stack_id *ids = idmap_get(&stacks->cookies, page_of_cookie(cookie, &index));

	return ids ? ids[index] : 0;
}

static size_t
deferred_frames(const struct user_stacks *stacks, struct process_view process, uint64_t cookie,
		struct frame *frames, size_t room)
{
	struct frame chain[MAX_FRAMES];
	const size_t count =
		stacks_frames(&stacks->deferred, deferred_stack(stacks, cookie), chain);

	for (size_t i = 0; i < MIN(count, room); i++)
		frames[i] = process_frame(process, chain[i].address);
	return MIN(count, room);
}

/* perf numbers a machine's registers in an order of its own. */
struct register_set {
	const char *machine;
	unsigned count, stack_pointer; /* by DWARF's numbers */
	uint8_t pc, from_dwarf[MAX_REGISTERS];
};

static const struct register_set *
register_set_of(const char *machine)
{
	/* clang-format off */
	static const struct register_set sets[] = {
		{ "x86_64", 17, 7, 8, { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 } },
		{ "aarch64", 32, 31, 32, { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16,
					   17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 } },
	};
	/* clang-format on */

	for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
		if (g_strcmp0(machine, sets[i].machine) == 0)
			return &sets[i];
	return NULL;
}

/* A sample holds only the registers in its attr's mask. */
static bool
read_register(struct cursor values, uint64_t mask, unsigned number, uint64_t *value)
{
	const int place = __builtin_popcountll(mask & ((UINT64_C(1) << number) - 1));

	cursor_take(&values, sizeof(*value) * (size_t)place);
	*value = cursor_u64(&values);
	return mask >> number & 1 && !values.overrun;
}

static size_t
unwound_frames(const struct user_stacks *stacks, struct process_view process,
	       struct sample_tail tail, uint64_t mask, struct frame *frames, size_t room)
{
	const struct register_set *set = register_set_of(stacks->info->machine);
	struct thread_image thread = { .is_interrupted = true, .stack = tail.user_stack };

	if (!set || tail.user_abi != PERF_SAMPLE_REGS_ABI_64 || !tail.user_stack.length ||
	    !read_register(tail.user_registers, mask, set->pc, &thread.pc))
		return 0;
	for (unsigned i = 0; i < set->count; i++)
		if (read_register(tail.user_registers, mask, set->from_dwarf[i],
				  &thread.registers[i]))
			thread.known |= UINT64_C(1) << i;
	thread.register_count = set->count;
	thread.stack_pointer = set->stack_pointer;
	thread.stack_address = thread.registers[set->stack_pointer];
	return symbolizer_unwind(stacks->symbolizer, process, thread, frames, room);
}

static struct process_view
process_of(const struct perf_record *sample)
{
	return mappings_view(&symbolizer_code(sample->attr->all->user_stacks->symbolizer)->mappings,
			     sample->pid, sample->time);
}

/* The call chain's length comes first, and the raw data's size may follow it. */
static struct cursor
callchain_of(const struct perf_record *sample)
{
	struct cursor chain = record_part(sample, sample->callchain_at, sample->raw_at);
	const uint64_t count = cursor_u64(&chain);

	return cursor_part(&chain, count * sizeof(uint64_t));
}

uint64_t
sample_stack_hash(const struct event *event)
{
	const struct perf_record sample = record_of_event(event);
	uint64_t hash = process_hash(process_of(&sample)), address = 0;

	if (sample.attr->sample_type & PERF_SAMPLE_STACK_USER)
		return 0;
	for (struct cursor chain = callchain_of(&sample); cursor_left(&chain) >= sizeof(address);) {
		const bool is_cookie = address == PERF_CONTEXT_USER_DEFERRED;

		address = cursor_u64(&chain);
		hash = idmap_hash(
			hash + (is_cookie ? deferred_stack(sample.attr->all->user_stacks, address)
					  : address));
	}
	return hash;
}

size_t
sample_stack(const struct event *event, struct frame frames[MAX_FRAMES])
{
	const struct perf_record sample = record_of_event(event);
	const struct user_stacks *stacks = sample.attr->all->user_stacks;
	const struct process_view process = process_of(&sample);
	uint64_t context = 0;
	size_t count = 0;

	for (struct cursor chain = callchain_of(&sample);
	     cursor_left(&chain) >= sizeof(uint64_t) && count < MAX_FRAMES;) {
		const uint64_t address = cursor_u64(&chain);

		if (address >= PERF_CONTEXT_MAX)
			context = address;
		else if (context == PERF_CONTEXT_KERNEL)
			frames[count++] = (struct frame){ .address = address };
		else if (context == PERF_CONTEXT_USER && address)
			frames[count++] = process_frame(process, address);
		else if (context == PERF_CONTEXT_USER_DEFERRED)
			count += deferred_frames(stacks, process, address, frames + count,
						 MAX_FRAMES - count);
	}
	if (sample.attr->sample_type & PERF_SAMPLE_STACK_USER &&
	    kernel_frame_count(frames, count) == count)
		count += unwound_frames(stacks, process, sample_tail_of(&sample, event_size(event)),
					sample.attr->sample_regs_user, frames + count,
					MAX_FRAMES - count);
	return count;
}
