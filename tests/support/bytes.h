/* Building a binary file. Numbers are little-endian, unless the tool has the word big-endian. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

bool is_big_endian(void);

/* The low `size` bytes of a number. */
void put(GString *out, uint64_t value, size_t size);
/* Reads back what put() wrote. */
uint64_t number_at(const char *bytes, size_t size);

void put_all(GString *out, const GString *bytes);
/* The same after their count, which takes `size` bytes. */
void put_sized(GString *out, const GString *bytes, size_t size);
/* With its NUL. */
void put_string(GString *out, const char *text);
/* Exactly `size` bytes, of which at least the last is a NUL. */
void put_char_array(GString *out, const char *text, size_t size);

/* These two add zeros, if any are needed. */
void fill_to(GString *out, size_t length);
void align(GString *out, size_t multiple);
