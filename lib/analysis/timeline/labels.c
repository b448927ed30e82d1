#include "lib/analysis/timeline/labels.h"

const char *
thread_id_text(const struct query *query, const struct thread *thread)
{
	char text[ID_TEXT_SIZE];

	return text_intern(query_id_text(query, thread->id, text));
}

const char *
interrupt_name(const struct interrupt *interrupt)
{
	g_autoptr(GString) text =
		g_string_new(interrupt->kind == INTERRUPT_SOFTIRQ ? "soft interrupt"
			     : interrupt->kind == INTERRUPT_TIMER ? "timer"
								  : "interrupt");

	if (interrupt->name)
		g_string_append_printf(text, " %s", name_text(interrupt->name));
	else if (interrupt->number >= 0)
		g_string_append_printf(text, " %d", interrupt->number);
	return text_intern(text->str);
}

const char *
waker_name(const struct query *query, const struct waker *waker)
{
	if (waker->is_interrupt)
		return interrupt_name(&waker->interrupt);
	return waker->thread ? query_thread_name(query, waker->thread) : NULL;
}
