#include "lib/base/error.h"

void
error_set(GError **err, enum error_code code, const char *format, ...)
{
	va_list args;

	/* The first fault is the cause; later ones only follow from it. */
	if (!err || *err)
		return;
	va_start(args, format);
	*err = g_error_new_valist(EVTR_ERROR, (int)code, format, args);
	va_end(args);
}
