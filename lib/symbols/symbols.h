/* Looks up the names of kernel functions in text in the form of /proc/kallsyms. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct symbols Symbols;

/*
 * Parses the text, and skips lines that it does not understand. Returns NULL if no function has an
 * address.
 */
struct symbols *symbols_parse(const char *text, size_t length);
/* Frees the table. */
void symbols_free(struct symbols *symbols);

/*
 * Returns the function that holds `address`, not yet safe to print, or NULL. `symbols` may be NULL.
 */
const char *symbols_find(const struct symbols *symbols, uint64_t address);
/* Returns the address of the function that has this name, or 0. */
uint64_t symbols_address(const struct symbols *symbols, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbols, symbols_free)
