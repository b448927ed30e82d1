/* Turns the symbols of C++ and Rust into the names that their sources have. */
#pragma once

#include "lib/base/names.h"

/* Interns a symbol's name, as perf prints it but without its version. */
name_id demangle(const char *symbol);
