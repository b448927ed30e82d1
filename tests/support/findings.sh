#!/usr/bin/env bash
# For the golden tests of findings.

# record [FILE]: encodes the scenario on standard input, whose lines may come in any order of time.
record() {
	sort -s -n | write-tracedat >"${1-trace}"
}

# findings [OPTION...]: each finding's kind, victims, culprits and milliseconds; or else the verdict.
findings() {
	evtranalyze -f trace stats --format json "$@" | jq -r '.[] |
		if .time_ns then "\(.kind) \(.ids | sort) by \(.by_ids | sort): \(.time_ns / 1e6)" | gsub("\""; "")
		else .kind | select(. == "healthy" or . == "no finding") end'
}

# first_text [OPTION...]: the sentences of the first finding, whose command must draw a picture.
first_text() {
	evtranalyze -f trace stats --format json "$@" >findings.json
	jq -r '.[0].text' findings.json
	rm -f ./*.svg
	eval "$(jq -r '.[0].command' findings.json)" >/dev/null
	grep -q '</svg>' ./*.svg
}

# idle CPU END: a kworker runs for an instant at 0 and at END milliseconds, and the CPU idles between.
idle() {
	local ms
	echo "thread $((900 + $1)) kworker/$1:0"
	for ms in 0 "$2"; do
		echo "${ms}ms cpu$1 wakeup pid=$((900 + $1))"
		echo "${ms}ms cpu$1 switch prev=0 state=R next=$((900 + $1))"
		echo "${ms}ms cpu$1 switch prev=$((900 + $1)) next=0"
	done
}

# run CPU TID BEGIN END [STATE]: a thread wakes on an idle CPU, and runs for these milliseconds.
run() {
	echo "$3ms cpu$1 wakeup pid=$2"
	echo "$3ms cpu$1 switch prev=0 state=R next=$2"
	echo "$4ms cpu$1 switch prev=$2 state=${5-S} next=0"
}

# share CPU A B END [SLICE]: two threads wake at 0, and take turns of 10 ms until END.
share() {
	local ms now=$2 next=$3 slice=${5-10}
	echo "0ms cpu$1 wakeup pid=$2"
	echo "0ms cpu$1 wakeup pid=$3"
	echo "0ms cpu$1 switch prev=0 state=R next=$2"
	for ((ms = slice; ms <= $4; ms += slice)); do
		echo "${ms}ms cpu$1 switch prev=$now state=R next=$next"
		read -r now next <<<"$next $now"
	done
}
