#!/usr/bin/env bash
# Functions that read a report's page, with no code of the page's own.

# slices_of PAGE: the JSON of its first trace's slices.
slices_of() {
	sed -n 's/.*id="slices-0">\(.*\)<.script>/\1/p' "$1" | base64 -d | gzip -d
}

# page_totals PAGE FROM TO: each thread's id, and how long it ran and waited in that time, as CSV.
page_totals() {
	{
		sed -n 's/.*id="zoom-data">\(.*\)<.script>/\1/p' "$1" | jq -r .digits
		slices_of "$1" | jq -r '([.threads[][1]] | join(" ")),
			([.kinds[] | if .[1] == "running" and .[2] < 0 then "run" elif .[2] == 13 or .[2] == 14 then "wait"
				elif .[1] == "kernel" then "kernel" else "other" end] | join(" ")), .spans[][]'
	} | awk -v from="$2" -v to="$3" '
		NR == 1 { for (i = 1; i <= length; i++) digit[substr($0, i, 1)] = i - 1; high = length - 64 }
		NR == 2 { split($0, id) }
		NR == 3 { split($0, kinds) }
		NR > 3 {
			field = (NR - 4) % 6; count = sum = 0; size = split($0, letters, "")
			for (i = 1; field != 1 && field != 5 && i <= size; i++) {
				d = digit[letters[i]]
				if (d >= 64) sum = sum * high + d - 64
				else { number[field, count++] = sum * 64 + d; sum = 0 }
			}
			for (i = 0; field == 4 && i < count; i++) {
				kind = kinds[number[0, i] + 1]; thread = number[2, i]; step = number[3, i]
				end += step % 2 ? (1 - step) / 2 : step / 2
				begin = number[4, i] ? end - number[4, i] : last[thread]
				if (kind != "kernel") last[thread] = end
				seen = (end < to ? end : to) - (begin > from ? begin : from)
				if (seen > 0) total[thread, kind] += seen
			}
		}
		END {
			for (thread in id)
				if (total[thread, "run"] + total[thread, "wait"])
					printf "%s,%.0f,%.0f\n", id[thread], total[thread, "run"], total[thread, "wait"]
		}' | sort
}

# stats_totals ARGUMENT...: the same from `stats threads`, which follows the trace's arguments.
stats_totals() {
	evtranalyze "${@:1:2}" stats threads "${@:3}" --top 0 --format csv --columns id,run,wait,wait_open |
		awk -F, 'NR > 1 && $2 + $3 + $4 { printf "%s,%.0f,%.0f\n", $1, $2, $3 + $4 }' | sort
}
