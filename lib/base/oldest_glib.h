/*
 * The makefile includes this first in every file, so that nothing compiles cleanly that needs a
 * GLib newer than Ubuntu 22.04's.
 */
#pragma once

#define GLIB_VERSION_MIN_REQUIRED GLIB_VERSION_2_72
#define GLIB_VERSION_MAX_ALLOWED GLIB_VERSION_2_72

#include <glib.h>

/* These came in 2.74, and GLib does not mark them as new. */
#undef G_ALWAYS_INLINE
#undef G_NO_INLINE
