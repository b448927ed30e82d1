#include "lib/analysis/threads/thread_cpus.h"

#include <string.h>

#include "lib/trace/cpu_list.h"

G_GNUC_NO_INLINE static void
grow(struct thread_cpus *cpus, uint32_t index, uint16_t cpu)
{
	const struct thread_cpus old = *cpus;

	cpus->width = MAX(old.width, cpu / 64U + 1);
	cpus->threads = index < old.threads ? old.threads : index + index / 2 + 64U;
	cpus->words = g_new0(uint64_t, cpus->threads * cpus->width);
	for (size_t i = 0; i < old.threads; i++)
		memcpy(cpus->words + i * cpus->width, old.words + i * old.width,
		       old.width * sizeof(*old.words));
	g_free(old.words);
}

void
thread_cpus_take(struct thread_cpus *cpus, uint32_t index, const struct span *run)
{
	if (run->cpu == CPU_NONE || (!range_length(run->seen) && range_length(run->whole)))
		return;
	if (G_UNLIKELY(index >= cpus->threads || run->cpu / 64U >= cpus->width))
		grow(cpus, index, run->cpu);
	cpus->words[index * cpus->width + run->cpu / 64] |= UINT64_C(1) << run->cpu % 64;
}

void
thread_cpus_clear(struct thread_cpus *cpus)
{
	g_free(cpus->words);
	*cpus = (struct thread_cpus){ 0 };
}

void
cpu_set_add_thread(struct cpu_set *set, const struct thread_cpus *cpus, uint32_t index)
{
	set->width = MAX(set->width, cpus->width);
	for (size_t word = 0; index < cpus->threads && word < cpus->width; word++)
		set->words[word] |= cpus->words[index * cpus->width + word];
}

void
cpu_set_add_list(struct cpu_set *set, const char *list)
{
	for (size_t cpu, end; cpu_list_next(&list, &cpu, &end);)
		for (; cpu < end; cpu++)
			cpu_set_add(set, cpu);
}

char *
cpu_set_text(const struct cpu_set *set)
{
	if (!set->width)
		return NULL;

	GString *text = g_string_new(NULL);

	for (size_t cpu = 0; cpu < 64 * set->width; cpu++) {
		const size_t first = cpu;

		if (!cpu_set_has(set, cpu))
			continue;
		while (cpu_set_has(set, cpu + 1))
			cpu++;
		g_string_append_printf(text, "%s%zu", text->len ? "," : "", first);
		if (cpu > first)
			g_string_append_printf(text, "-%zu", cpu);
	}
	return g_string_free(text, !text->len);
}
