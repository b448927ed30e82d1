/*
 * An ELF file's build id, functions and call frame information. This is the only use of libelf and
 * libdw. It leaves libdwfl alone, which is the part that can ask a debuginfod server for a file.
 */
#pragma once

#include "lib/symbols/module.h"

#define MAX_REGISTERS 33

/* A thread's registers, by DWARF's numbers, and a copy of the top of its stack. */
struct thread_image {
	uint64_t registers[MAX_REGISTERS];
	uint64_t known; /* a bit for each */
	unsigned register_count, stack_pointer;
	uint64_t pc;
	bool is_interrupted; /* so `pc` is no return address */
	struct cursor stack;
	uint64_t stack_address;
};

typedef struct elf_file ElfFile;

/* Tells whether ELF files can be read, and fails with the reason if they cannot. */
bool elf_file_is_supported(GError **err);
/* Returns NULL unless the path is of a regular file in ELF. Sets *changed to when it last was. */
struct elf_file *elf_file_open(const char *path, time_t *changed);
/* Frees a file. */
void elf_file_close(struct elf_file *file);

/* Returns the file's build id. */
struct build_id elf_file_build_id(const struct elf_file *file);
/* Returns the name of the file's separate debug file, or NULL, and gives that file's CRC-32. */
const char *elf_file_debug_link(const struct elf_file *file, uint32_t *crc);
/* Returns the CRC-32 of the whole file. */
uint32_t elf_file_crc(const struct elf_file *file);
/* Turns an offset into the address that the file's tables use. Fails if no code is loaded there. */
bool elf_file_address(const struct elf_file *file, enum module_origin origin, uint64_t *offset);
/* Adds the file's functions to a table. Their names last as long as the file. */
void elf_file_add_functions(const struct elf_file *file, GArray *functions);
/* Takes a thread that is at this address back to its caller. Fails if the file does not say how. */
bool elf_file_unwind(struct elf_file *file, uint64_t address, struct thread_image *thread);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_close)
