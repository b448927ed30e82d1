# usage: awk -v wakeups=N -v threads=M [-v spans=1] -f wakeup_chain.awk
#
# A scenario in which threads from 1000 up wake one another in a ring, on two CPUs. Each runs for
# 4 us, wakes the next and sleeps; the next waits 1 us. With `spans`, each run is a span.
BEGIN {
	print "0us cpu0 switch prev=0 state=R next=1000"
	for (i = 0; i < wakeups; i++) {
		tid = 1000 + i % threads; next_tid = 1000 + (i + 1) % threads; cpu = i % 2; us = 5 * i
		if (spans) {
			printf "%dus cpu%d mark text='B|1000|job %d'\n", us + 1, cpu, i
			printf "%dus cpu%d mark text='E|1000'\n", us + 3, cpu
		}
		printf "%dus cpu%d wakeup pid=%d target=%d\n", us + 4, cpu, next_tid, 1 - cpu
		printf "%dus cpu%d switch prev=%d next=0\n", us + 4, cpu, tid
		printf "%dus cpu%d switch prev=0 state=R next=%d\n", us + 5, 1 - cpu, next_tid
	}
}
