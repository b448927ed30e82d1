# usage: awk -v seed=N [-v lossy=1] -f simulate.awk >SCENARIO
#
# A seeded machine of 3 CPUs and 8 threads, stepped one microsecond at a time. It prints a scenario,
# and then, as comments, what it saw happen: the answers, counted tick by tick.

function emit(cpu, text) {
	if (lossy && now > 0 && rand() < 0.01) {
		missing[cpu]++
		return
	}
	if (missing[cpu])
		print now "us cpu" cpu " lost count=" missing[cpu]
	missing[cpu] = 0
	print now "us cpu" cpu " " text
}

function switch_on(cpu, letter,    t, next_thread, prev) {
	prev = running[cpu]
	next_thread = 0
	for (t = 1; t <= THREADS; t++)
		if (state[t] == "wait" && queue[t] == cpu && (!next_thread || since[t] < since[next_thread]))
			next_thread = t
	if (!next_thread && (!prev || letter == "R+"))
		return
	emit(cpu, "switch prev=" prev " next=" next_thread " state=" (prev ? letter : "R"))
	state[prev] = letter == "R+" ? "wait" : letter == "D" ? "blocked" : "sleep"
	since[prev] = now
	queue[prev] = cpu
	if (next_thread)
		waits[++wait_count] = now - since[next_thread]
	state[next_thread] = "run"
	running[cpu] = next_thread
}

function wake(t) {
	queue[t] = int(rand() * CPUS)
	emit(int(rand() * CPUS), "wakeup pid=" t " target=" queue[t])
	state[t] = "wait"
	since[t] = now
}

function count_tick(    t, cpu, elsewhere) {
	for (t = 1; t <= THREADS; t++)
		time[t, state[t]]++
	for (cpu = 0; cpu < CPUS; cpu++) {
		elsewhere = 0
		for (t = 1; t <= THREADS; t++)
			elsewhere = elsewhere || (state[t] == "wait" && queue[t] != cpu)
		stranded[cpu] += !running[cpu] && elsewhere
	}
}

BEGIN {
	CPUS = 3; THREADS = 8; END_TIME = 20000
	srand(seed)
	now = 0
	for (cpu = 0; cpu < CPUS; cpu++)
		emit(cpu, "switch prev=" (100 + cpu) " next=0 state=X")
	for (t = 1; t <= THREADS; t++)
		wake(t)
	for (now = 1; now <= END_TIME; now++) {
		count_tick()
		# One event at most, so that no order between equal times matters.
		cpu = int(rand() * CPUS); t = 1 + int(rand() * THREADS); chance = rand()
		if (now == END_TIME)
			print now "us cpu0 softirq_entry vec=1"
		else if (chance < (running[cpu] ? 0.04 : 0.2))
			switch_on(cpu, chance < 0.01 ? "R+" : chance < 0.02 ? "D" : "S")
		else if (chance > 0.93 && (state[t] == "sleep" || state[t] == "blocked"))
			wake(t)
	}
	for (t = 1; t <= THREADS; t++)
		print "# thread " t "," 1000 * time[t, "run"] "," 1000 * time[t, "wait"] "," 1000 * time[t, "sleep"] "," 1000 * time[t, "blocked"]
	for (cpu = 0; cpu < CPUS; cpu++)
		print "# stranded " cpu "," 1000 * stranded[cpu]
	for (i = 1; i <= wait_count; i++)
		print "# wait " 1000 * waits[i]
}
