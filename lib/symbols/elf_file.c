#include "lib/symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <stdlib.h>
#include <zlib.h>

#include "lib/base/file.h"
#include "lib/base/idmap.h"
#include "lib/base/lazy_dlopen.h"
#include "lib/symbols/dwarf_expression.h"
#include "lib/symbols/files.h"
#include "lib/symbols/functions.h"

#define MAX_SEGMENTS 16
#define MAX_RULES_KEPT 16384
#define SMALLEST_PAGE UINT64_C(4096)

/* libdw brings libelf with it. */
/* clang-format off */
#define FUNCTIONS(each) \
	each(elf_version) each(elf_begin) each(elf_cntl) each(elf_end) each(elf_rawfile) \
	each(elf_nextscn) each(elf_getdata) each(elf_strptr) each(elf_getshdrstrndx) \
	each(gelf_getehdr) each(gelf_getphdr) each(gelf_getshdr) each(gelf_getsym) \
	each(dwelf_elf_gnu_build_id) each(dwelf_elf_gnu_debuglink) \
	each(dwarf_begin_elf) each(dwarf_end) each(dwarf_getcfi) each(dwarf_getcfi_elf) \
	each(dwarf_cfi_end) each(dwarf_cfi_addrframe) each(dwarf_frame_info) each(dwarf_frame_cfa) \
	each(dwarf_frame_register)
/* clang-format on */

LAZY_LIBRARY(LIBRARY_FILE("libdw", 1), FUNCTIONS)

struct elf_file {
	Elf *elf;
	GElf_Ehdr header;
	GElf_Phdr segments[MAX_SEGMENTS]; /* that are loaded */
	size_t segment_count;
	bool has_read_cfi;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf;	    /* only if it has .debug_frame */
	struct idmap rules; /* a Dwarf_Frame for each address */
};

bool
elf_file_is_supported(GError **err)
{
	static bool is_loaded;

	return is_loaded || (is_loaded = lazy_load(err) && lazy.elf_version(EV_CURRENT));
}

struct elf_file *
elf_file_open(const char *path, time_t *changed)
{
	struct stat status;
	int fd = regular_file_open(path, &status);

	if (fd < 0 || !status.st_size || !elf_file_is_supported(NULL)) {
		file_close(&fd);
		return NULL;
	}

	g_autoptr(ElfFile) file = g_new0(struct elf_file, 1);
	GElf_Phdr segment;

	*changed = status.st_ctime;
	file->elf = lazy.elf_begin(fd, ELF_C_READ_MMAP, NULL);
	lazy.elf_cntl(file->elf, ELF_C_FDDONE);
	file_close(&fd);
	if (!lazy.gelf_getehdr(file->elf, &file->header))
		return NULL;
	for (int i = 0; i < file->header.e_phnum && lazy.gelf_getphdr(file->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && file->segment_count < MAX_SEGMENTS)
			file->segments[file->segment_count++] = segment;
	return g_steal_pointer(&file);
}

void
elf_file_close(struct elf_file *file)
{
	idmap_clear(&file->rules, free);
	if (file->eh_frame)
		lazy.dwarf_cfi_end(file->eh_frame);
	lazy.dwarf_end(file->dwarf);
	lazy.elf_end(file->elf);
	g_free(file);
}

struct build_id
elf_file_build_id(const struct elf_file *file)
{
	const void *bytes = NULL;
	const ssize_t size = lazy.dwelf_elf_gnu_build_id(file->elf, &bytes);

	return build_id_of(cursor_over(bytes, (size_t)MAX(size, 0), false));
}

const char *
elf_file_debug_link(const struct elf_file *file, uint32_t *crc)
{
	return lazy.dwelf_elf_gnu_debuglink(file->elf, crc);
}

uint32_t
elf_file_crc(const struct elf_file *file)
{
	size_t size = 0;
	const char *bytes = lazy.elf_rawfile(file->elf, &size);

	return (uint32_t)crc32_z(0, (const Bytef *)bytes, size);
}

bool
elf_file_address(const struct elf_file *file, enum module_origin origin, uint64_t *offset)
{
	for (size_t i = 0; i < file->segment_count; i++) {
		const GElf_Phdr *segment = &file->segments[i];
		const GElf_Phdr *first = origin == FROM_FIRST_MAPPING ? file->segments : segment;
		const uint64_t address =
			*offset + (origin == FROM_FILE_START ? segment->p_vaddr - segment->p_offset
							     : first->p_vaddr & -SMALLEST_PAGE);

		if (segment->p_flags & PF_X && address - segment->p_vaddr < segment->p_memsz) {
			*offset = address;
			return true;
		}
	}
	return false;
}

/* Ranks aliases as perf does: sized, strong, global, with few underscores, and then long. */
static uint32_t
rank_of(const GElf_Sym *symbol, const char *name)
{
	const unsigned binding = GELF_ST_BIND(symbol->st_info);
	const size_t underscores = strspn(name, "_"), length = strnlen(name, UINT8_MAX);

	return (uint32_t)(symbol->st_size != 0) << 18 | (uint32_t)(binding != STB_WEAK) << 17 |
	       (uint32_t)(binding == STB_GLOBAL) << 16 |
	       (uint32_t)(UINT8_MAX - MIN(underscores, UINT8_MAX)) << 8 | (uint32_t)length;
}

static void
add_symbol_table(const struct elf_file *file, Elf_Data *table, size_t names, GArray *functions)
{
	/* The lowest bit of an address marks ARM's Thumb code. */
	const uint64_t mask = file->header.e_machine == EM_ARM ? ~UINT64_C(1) : UINT64_MAX;
	GElf_Sym symbol;

	for (int i = 0; i < INT_MAX && lazy.gelf_getsym(table, i, &symbol); i++) {
		const unsigned type = GELF_ST_TYPE(symbol.st_info);
		const char *name = (type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_shndx
					   ? lazy.elf_strptr(file->elf, names, symbol.st_name)
					   : NULL;

		if (!name || !*name)
			continue;

		const struct function function = { symbol.st_value & mask, name,
						   (uint32_t)MIN(symbol.st_size, UINT32_MAX),
						   rank_of(&symbol, name) };

		g_array_append_val(functions, function);
	}
}

/* Finds the first section that has a type, and a name unless that is NULL. */
static Elf_Scn *
find_section(const struct elf_file *file, uint32_t type, const char *name, GElf_Shdr *header)
{
	size_t names = 0;

	lazy.elf_getshdrstrndx(file->elf, &names);
	for (Elf_Scn *section = NULL; (section = lazy.elf_nextscn(file->elf, section));)
		if (lazy.gelf_getshdr(section, header) && header->sh_type == type &&
		    (!name ||
		     g_strcmp0(lazy.elf_strptr(file->elf, names, header->sh_name), name) == 0))
			return section;
	return NULL;
}

void
elf_file_add_functions(const struct elf_file *file, GArray *functions)
{
	GElf_Shdr header;
	Elf_Scn *section = find_section(file, SHT_SYMTAB, NULL, &header);

	if (section || (section = find_section(file, SHT_DYNSYM, NULL, &header)))
		add_symbol_table(file, lazy.elf_getdata(section, NULL), header.sh_link, functions);
}

/* Opening the DWARF decompresses all of it, so that is done only for the sake of .debug_frame. */
static void
read_cfi(struct elf_file *file)
{
	GElf_Shdr header;

	file->has_read_cfi = true;
	file->eh_frame = lazy.dwarf_getcfi_elf(file->elf);
	if (find_section(file, SHT_PROGBITS, ".debug_frame", &header))
		file->dwarf = lazy.dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

static Dwarf_Frame *
rules_at(struct elf_file *file, uint64_t address)
{
	Dwarf_Frame *rules = idmap_get(&file->rules, address);

	if (rules)
		return rules;
	if (!file->has_read_cfi)
		read_cfi(file);
	if (lazy.dwarf_cfi_addrframe(file->eh_frame, address, &rules) != 0 &&
	    lazy.dwarf_cfi_addrframe(lazy.dwarf_getcfi(file->dwarf), address, &rules) != 0)
		return NULL;
	if (file->rules.count == MAX_RULES_KEPT)
		idmap_clear(&file->rules, free);
	idmap_set(&file->rules, address, rules);
	return rules;
}

/* A register with no rule keeps its value, unless it is a return address marked undefined. */
static void
restore_register(Dwarf_Frame *rules, unsigned number, bool is_return_address, uint64_t cfa,
		 const struct thread_image *callee, struct thread_image *caller)
{
	Dwarf_Op room[3], *ops = room;
	size_t count = 0;

	lazy.dwarf_frame_register(rules, (int)number, room, &ops, &count);
	if (count && dwarf_evaluate(ops, count, callee, &cfa, &caller->registers[number]))
		caller->known |= UINT64_C(1) << number;
	else if (count || (ops && is_return_address))
		caller->known &= ~(UINT64_C(1) << number);
}

bool
elf_file_unwind(struct elf_file *file, uint64_t address, struct thread_image *thread)
{
	Dwarf_Frame *rules = rules_at(file, address);
	struct thread_image caller = *thread;
	const int return_address =
		rules ? lazy.dwarf_frame_info(rules, NULL, NULL, &caller.is_interrupted) : -1;
	Dwarf_Op *ops;
	size_t count;
	uint64_t cfa;

	if ((unsigned)return_address >= thread->register_count ||
	    lazy.dwarf_frame_cfa(rules, &ops, &count) != 0 ||
	    !dwarf_evaluate(ops, count, thread, NULL, &cfa))
		return false;
	caller.registers[thread->stack_pointer] = cfa;
	for (unsigned number = 0; number < thread->register_count; number++)
		restore_register(rules, number, number == (unsigned)return_address, cfa, thread,
				 &caller);
	caller.pc = caller.known >> return_address & 1 ? caller.registers[return_address] : 0;
	*thread = caller;
	return true;
}
