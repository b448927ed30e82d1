#include "lib/analysis/timeline/labels.h"

#include "lib/analysis/aggregate/interrupt_names.h"

const char *
thread_id_text(const struct query *query, const struct thread *thread)
{
	char text[ID_TEXT_SIZE];

	return text_intern(query_id_text(query, thread->id, text));
}

const char *
interrupt_name(const struct interrupt *interrupt)
{
	g_autofree char *text = interrupt_text(*interrupt);

	return text_intern(text);
}

const char *
waker_name(const struct query *query, const struct waker *waker)
{
	if (waker->is_interrupt)
		return interrupt_name(&waker->interrupt);
	return waker->thread ? query_thread_name(query, waker->thread) : NULL;
}
