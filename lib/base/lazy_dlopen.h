/*
 * Loads a library on first use, since linking one that few commands need would slow the start of
 * them all. scripts/make-deb lists each such library by hand.
 */
#pragma once

#include <dlfcn.h>

#include "lib/base/error.h"

#ifdef __APPLE__
#define LIBRARY_FILE(name, version) name "." #version ".dylib"
#else
#define LIBRARY_FILE(name, version) name ".so." #version
#endif

#define LAZY_DECLARE(name) __typeof__(name) *(name);
#define LAZY_FIND(name) (*(void **)&lazy.name = dlsym(library, #name)) &&

/*
 * FUNCTIONS(each) applies `each` to the name of every function. Once lazy_load() has succeeded,
 * they are called as lazy.NAME().
 */
#define LAZY_LIBRARY(file, FUNCTIONS)                                                              \
	static struct {                                                                            \
		FUNCTIONS(LAZY_DECLARE)                                                            \
	} lazy;                                                                                    \
                                                                                                   \
	static bool lazy_load(GError **err)                                                        \
	{                                                                                          \
		void *library = dlopen(file, RTLD_LAZY);                                           \
                                                                                                   \
		return (library && FUNCTIONS(LAZY_FIND) true) ||                                   \
		       fail(err, "a library is missing: %s", dlerror());                           \
	}
