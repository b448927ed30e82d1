/* Evaluates the DWARF expressions that compilers and C libraries put in call frame information. */
#pragma once

#include <elfutils/libdw.h>

#include "lib/symbols/elf_file.h"

/*
 * Gives the value of a saved register, or with `cfa` NULL the canonical frame address. Fails if the
 * expression needs what the image lacks, or has an operation that is not known here.
 */
bool dwarf_evaluate(const Dwarf_Op *ops, size_t count, const struct thread_image *thread,
		    const uint64_t *cfa, uint64_t *value);
