# usage: awk -v seed=N -v events=N [-v halves=1] -f critical_path.awk
#
# Prints a random scenario on three CPUs, and then critical paths through it as comments:
#
#	# ask TID FROM_US TO_US
#	# step START_NS TID STATE TIME_NS
#
# The paths come from plain recursion over the states that the simulation itself kept. Every
# wake-up has a sched_waking; with `halves`, a sched_wakeup follows it some time later. Many events
# share a time.
function draw(limit) { return int(rand() * limit) }
function put(cpu, text) { printf "%dus cpu%d %s\n", now, cpu, text }

function enter(tid, new_state) {
	state[tid] = kind[tid, ++count[tid]] = new_state
	since[tid, count[tid]] = now
}

function pick(wanted, tries, tid) {
	for (tries = 0; tries < 6; tries++)
		if (state[tid = live[draw(lives)]] ~ wanted) return tid
	return 0
}

function switch_cpu(cpu, prev, next_tid, how) {
	prev = on[cpu]; next_tid = pick("waiting")
	if (!prev && !next_tid) return
	how = !prev ? "R" : substr("RSSSD", draw(5) + 1, 1)
	if (prev && lives > 8 && !draw(20)) how = "X"
	put(cpu, "switch prev=" prev " next=" next_tid " state=" how)
	if (prev) enter(prev, how == "R" ? "waiting" : how == "S" ? "sleeping" : how == "D" ? "blocked" : "dead")
	if (how == "X") { live[place[prev]] = live[--lives]; place[live[lives]] = place[prev] }
	if (next_tid) enter(next_tid, "running")
	on[cpu] = next_tid
}

function wake(cpu, tid, by_interrupt) {
	if (!(tid = pick("sleeping|blocked"))) return
	if (tid in begun) {
		put(cpu, "wakeup in=hardirq pid=" tid)
		delete begun[tid]
		enter(tid, "waiting")
		return
	}
	by_interrupt = !on[cpu] || !draw(5)
	put(cpu, "waking pid=" tid (by_interrupt ? " in=hardirq" : ""))
	waker[tid, count[tid]] = by_interrupt ? 0 : on[cpu]
	waking[tid, count[tid]] = now
	if (halves) begun[tid]; else enter(tid, "waiting")
}

function add(tid) { place[live[lives] = tid] = lives; lives++ }

function fork(cpu, child) {
	if (!on[cpu] || lives > 12) return
	add(child = ++last_tid)
	put(cpu, "fork child=" child)
	put(cpu, "wakeup_new pid=" child)
	parent[child] = on[cpu]
	enter(child, "waiting")
}

# Neighbouring steps of one thread in one state are joined.
function step(tid, what, from, to) {
	if (from >= to) return
	if (tid " " what != open_step) { flush(); open_step = tid " " what; open_from = from }
	open_to = to
}

function flush() {
	if (open_step) printf "# step %d %s %d\n", 1000 * open_from, open_step, 1000 * (open_to - open_from)
	open_step = ""
}

function min(a, b) { return a < b ? a : b }
function max(a, b) { return a > b ? a : b }

function path(tid, from, to, i, high, middle, a, b, cut) {
	if (from >= to) return
	if (from < since[tid, 1]) path(parent[tid], from, min(to, since[tid, 1]))
	for (i = 1; i < (high = high ? high : count[tid]);)
		if (since[tid, (middle = int((i + high) / 2)) + 1] > from) high = middle; else i = middle + 1
	for (; i <= count[tid] && since[tid, i] < to; i++) {
		a = max(since[tid, i], from); b = i < count[tid] ? min(since[tid, i + 1], to) : to
		if (waker[tid, i] && i < count[tid]) {
			cut = min(max(waking[tid, i], a), b)
			path(waker[tid, i], a, cut)
			step(tid, "waiting", cut, b)
		} else {
			step(tid, kind[tid, i], a, b)
		}
	}
}

function ask(tid, from, to) {
	print "# ask", tid, from, to
	path(tid, from, to)
	flush()
}

BEGIN {
	srand(seed); now = lives = 0; last_tid = 102
	for (cpu = 0; cpu < 3; cpu++) {
		add(on[cpu] = 100 + cpu)
		put(cpu, "switch prev=0 state=R next=" on[cpu])
		enter(on[cpu], "running")
	}
	for (n = 0; n < events; n++) {
		# Events of one time are read in the order of their CPUs.
		before = cpu; cpu = draw(3); lot = draw(20); now += max(draw(3), cpu < before)
		if (lot < 8) switch_cpu(cpu); else if (lot < 19) wake(cpu); else fork(cpu)
	}
	# The paths stop short of the end, where a wake-up may lack its second half.
	end = now - 500
	ask(live[0], 0, end)
	for (n = 0; n < 5; n++) {
		from = draw(end)
		ask(live[draw(lives)], from, from + 1 + draw(min(end - from, 5000)))
	}
}
