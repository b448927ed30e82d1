/* Binds the DragonFly kernel's probes to kinds of event. */
#pragma once

#include "lib/read/evtr/probes.h"

struct probe_binding {
	const char *format;
	enum event_kind kind;
	void (*decode)(const struct like_probes *);
};

/* Returns the kind and the decoder for a probe's format. An unknown one has no decoder. */
struct probe_binding kernel_probe_bind(const char *format);
