# usage: awk -v seed=N [-v cgroups=1] [-v lossy=1] -f simulate-reasons.awk >SCENARIO
#
# A seeded machine of 2 CPUs and 9 threads, stepped 200 us at a time. It prints a scenario, and then,
# as comments, each thread's waiting time by reason, counted tick by tick. Threads 1, 2 and 5 are
# throttled at times, and 3 and 4 inherit priorities.

function pick(count) { return int(rand() * count) }
function rank(t) { return prio[t] < 100 ? prio[t] : 100 }

function emit(cpu, text) {
	if (lossy && now > 0 && rand() < 0.002)
		print 200 * now "us cpu" cpu " lost count=1"
	print 200 * now "us cpu" cpu " " text
}

function set_priority(t, number) {
	print "thread " t " t" t " " (prio[t] = number)
}

function enqueue(t, cpu) {
	state[t] = "wait"
	queue[t] = cpu
	passed_over[t] = 0
}

# Any real-time thread comes before any fair one, but otherwise the choice is random.
function choose(cpu,    t, best, best_score, score) {
	best = best_score = 0
	for (t = 1; t <= THREADS; t++) {
		score = 1 + rand() + (prio[t] < 100)
		if (state[t] == "wait" && queue[t] == cpu && !throttled[t] && score > best_score) {
			best = t
			best_score = score
		}
	}
	return best
}

function end_wait(t,    key) {
	for (key in reasons) {
		total[t "," key] += pending[t, key]
		pending[t, key] = 0
	}
}

function switch_on(cpu,    prev, coming, stays, t) {
	prev = running[cpu]
	coming = choose(cpu)
	stays = prev && (throttled[prev] || (rand() < 0.3 && coming && (prio[prev] >= 100 || prio[coming] < 100)))
	if (!prev && !coming)
		return
	emit(cpu, "switch prev=" prev " next=" coming " state=" (stays || !prev ? "R" : "S"))
	state[prev] = "sleep"
	if (stays)
		enqueue(prev, cpu)
	end_wait(coming)
	state[running[cpu] = coming] = "run"
	for (t = 1; t <= THREADS; t++)
		if (queue[t] == cpu)
			passed_over[t] = !coming || (prio[t] < 100 && prio[coming] >= 100)
}

function reason_of(t,    cpu, other) {
	other = running[cpu = queue[t]]
	if (hard[cpu] || soft[cpu])
		return "interrupt," (hard[cpu] ? "irq 5 eth0" : "softirq NET_RX")
	if (!other)
		return "idle," (idle_state[cpu] ? "idle state " idle_state[cpu] : "")
	return (rank(other) < rank(t) ? "higher priority" : rank(other) > rank(t) ? "lower priority" : "shared") ",t" other
}

function count_tick(t,    key, limit) {
	reasons[key = reason_of(t)]
	pending[t, key]++
	if (!passed_over[t])
		return
	limit = t ",throttled," (prio[t] < 100 ? "real-time limit" : "CPU quota")
	for (key in reasons) {
		total[limit] += pending[t, key]
		pending[t, key] = 0
	}
}

# One event at most, so that no order between equal times matters.
function step(cpu, t, chance,    inherited) {
	if (hard[cpu] ? chance < 0.5 : chance < 0.02 && !ending) {
		emit(cpu, (hard[cpu] = !hard[cpu]) ? "irq_entry irq=5 name=eth0" : "irq_exit irq=5")
	} else if (!hard[cpu] && (soft[cpu] ? chance < 0.3 : chance < 0.04 && !ending)) {
		emit(cpu, (soft[cpu] = !soft[cpu]) ? "softirq_entry vec=3" : "softirq_exit vec=3")
	} else if (chance < 0.4 && !hard[cpu] && !soft[cpu]) {
		if (idle_state[cpu] || (!running[cpu] && chance < 0.15 && !ending)) {
			idle_state[cpu] = idle_state[cpu] ? 0 : 1 + pick(2)
			emit(cpu, "idle cpu=" cpu " state=" (idle_state[cpu] ? idle_state[cpu] : "4294967295"))
		} else {
			switch_on(cpu)
		}
	} else if (chance < 0.6 && state[t] == "sleep") {
		enqueue(t, pick(CPUS))
		emit(cpu, "wakeup pid=" t " target=" queue[t])
	} else if (chance > 0.95 && state[t] == "wait" && queue[t] != cpu) {
		emit(cpu, "migrate pid=" t " from=" queue[t] " to=" cpu)
		enqueue(t, cpu)
	} else if (chance > 0.85 && (t == 3 || t == 4)) {
		inherited = prio[t] < 100 ? 120 : 49
		emit(cpu, "setprio pid=" t " was=" prio[t] " now=" inherited)
		set_priority(t, inherited)
	} else if (chance > 0.8 && (t <= 2 || t == 5)) {
		throttled[t] = !throttled[t]
	} else if (chance > 0.7 && cgroups) {
		emit(cpu, "attach pid=" t " path=/" pick(3))
	}
}

BEGIN {
	CPUS = 2; END_TIME = 5000
	THREADS = split("120 130 120 120 49 49 9 -1 110", numbers)
	srand(seed)
	for (t = 1; t <= THREADS; t++) {
		set_priority(t, numbers[t] + 0)
		state[t] = "sleep"
	}
	for (cpu = now = 0; cpu < CPUS; cpu++)
		emit(cpu, "switch prev=" (100 + cpu) " next=" (running[cpu] = 0) " state=X")
	emit(0, "migrate pid=1 from=0 to=1")
	for (now = 1; now <= END_TIME; now++) {
		ending = now > END_TIME - 100
		for (t = 1; t <= THREADS; t++)
			if (state[t] == "wait")
				count_tick(t)
		if (now < END_TIME)
			step(pick(CPUS), 1 + pick(THREADS), rand())
		else
			emit(0, "migrate pid=99 from=0 to=1")
	}
	for (t = 1; t <= THREADS; t++)
		end_wait(t)
	for (key in total)
		if (total[key])
			print "# " key "," 200000 * total[key]
}
