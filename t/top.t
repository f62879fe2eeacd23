#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='flux top, in tmux'
. "$(dirname "$0")/lib.sh"
. "$test_source/simulated.sh"
rerun_inside -s2

export LC_ALL=C.UTF-8
unset NO_COLOR TMUX

term() {
	timeout 60 tmux -f /dev/null -S "$test_scratch/tmux" "$@"
}

# The shell around the command says how that left the terminal.
cat >session <<-\END
	trap : INT
	before=$(stty -g)
	sh -c 'echo $$ >pid; exec "$@"' - "$@"
	echo "status $?, modes $(test "$(stty -g)" = "$before" && echo restored)"
	read -r _
END

# launch COLUMNSxROWS COMMAND...: on a new terminal, in the present FLUX_URI.
launch() {
	size=$1 && shift && sessions=$((sessions + 1)) &&
		term new-session -d -s $sessions -x "${size%x*}" -y "${size#*x}" \
			env FLUX_URI="$FLUX_URI" sh session "$@" &&
		test_when_finished "term kill-session -t $sessions:"
}

press() {
	term send-keys -t "$sessions:" "$@"
}

resize() {
	term resize-window -t "$sessions:" -x "${1%x*}" -y "${1#*x}"
}

# on_screen PATTERN...: each matches a line of one and the same screen, which is
# left in the file `screen`.
on_screen() {
	term capture-pane -p -J -t "$sessions:" | sed 's/ *$//' >screen
	for pattern; do
		grep -Eq -- "$pattern" screen || { cat screen >&4 && return 1; }
	done
}

see() {
	eventually on_screen "$@"
}

# ends STATUS: and the terminal is as it was.
ends() {
	see "status $1, modes restored" &&
		prints "0 1" term display -p -t "$sessions:" "#{alternate_on} #{cursor_flag}"
}

is_blue() {
	term capture-pane -p -e -t "$sessions:" | grep "\[34m.*$1"
}

# requests: how many the jobs module has had.
requests() {
	flux module stats jobs | jq -e .rx.request
}

# This session keeps the server between the tests.
sessions=0
term new-session -d -s idle "tail -f /dev/null --pid=$$" || exit 1

test_expect_success 'only the helper links ncurses' '
	readelf -d "$EFFLUX_BUILD_DIR/src/top/flux-top" | grep ncurses &&
	! readelf -d "$EFFLUX_BUILD_DIR/src/cmd/flux" | grep -E "ncurses|tinfo"
'

test_expect_success 'it needs a terminal that it can draw on' '
	refuses "standard input is not a terminal" flux top </dev/null &&
	launch 100x9 sh -c "flux top | cat" && see "standard output is not a terminal" &&
	launch 100x9 env TERM=nosuch flux top && see "terminal .nosuch. is not known" && ends 1 &&
	launch 100x9 env TERM=dumb flux top && see "cannot move its cursor" && ends 1 &&
	launch 100x9 env -u TERM flux top && see "TERM is not set" && ends 1
'

test_expect_success 'a bad option, queue or target is named' '
	refuses "is not always, never or auto" flux top --color=red &&
	launch 100x9 flux top -q nosuch && see "^flux-top: there is no queue .nosuch" && ends 1 &&
	launch 100x9 flux top "local://$PWD/none" && see "^flux-top: cannot connect" && ends 1
'

test_expect_success 'jobs show as they come and go, and q quits' '
	test_when_finished cancel_all &&
	launch 80x24 flux top &&
	see "size 2, up 0:" "^nodes .* 0/2 used" "^cores .* 0/8 used" "No job is running" &&
	id=$(occupy -n2 -t1h --job-name=first) &&
	see "^nodes  \[\|{20} {20}\] 1/2" "^cores  \[\|{10} {30}\] 2/8" "1 running, 0 pending" \
		"^>$id +first +2 +1 0:00:.. [01]:..:.. " &&
	flux cancel $id && flux run true && test_must_fail flux run false &&
	see "0 running, 0 pending, 1 completed, 1 failed, 1 canceled" &&
	press d && see "0 pending, 3 inactive" &&
	flux job purge --force --num-limit=1 && see "0 pending, 1 inactive" &&
	press q && ends 0
'

test_expect_success 'each pending job has its reason, in the order of their turns' '
	test_when_finished "flux queue start; flux resource undrain 1; cancel_all" &&
	runs=$(occupy -N1 -t1h) && flux resource drain 1 &&
	after=$(flux submit --dependency=afterok:$runs true) &&
	later=$(flux submit --begin-time=+2h true) &&
	held=$(flux submit --urgency=hold true) &&
	wide=$(flux submit -N2 true) &&
	third=$(flux submit true) &&
	first=$(flux submit --urgency=20 -N1 true) &&
	launch 80x24 flux top &&
	see "^nodes  \[\|{20}x{20}\] 1/2 used  1 drained" "1 running, 6 pending" \
		"$first .* next, within (0:59|1:00):..$" "$wide .* needs a drained node" \
		"$third .* behind 1 job$" "$held .* held" \
		"$after .* after-success=$runs" "$later .* begins in (1:59|2:00):" &&
	prints "$runs $first $wide $third $held $after $later" \
		sed -n "s/^[ >]\(f[^ ]*\) .*/\1/p" screen &&
	press Tab && see "^>$first" "^true: needs 1 node .*, to itself" &&
	flux queue stop && see "^queue  stopped" "$third .* queue is stopped" &&
	flux job urgency $first hold && see "^>$first .* held"
'

test_expect_success 'while nothing happens the clocks go on, and nothing is asked' '
	test_when_finished cancel_all &&
	id=$(occupy) && launch 80x24 flux top &&
	see "^>$id " &&
	quiet() {
		before=$(requests) && idle=$(($(requests) - before)) &&
		before=$(requests) && on_screen && old=$(grep $id screen) &&
		moved() { on_screen && ! grep -qFx "$old" screen; } &&
		eventually moved && old=$(grep $id screen) && eventually moved &&
		same $(($(requests) - before)) $idle
	} &&
	eventually quiet
'

test_expect_success 'names stay text, and wide ones keep the columns' '
	test_when_finished cancel_all &&
	occupy --job-name="$(printf "a\033]2;x\007\n\302\233b\342\200\256%%s")" &&
	occupy --job-name=気候モデル && occupy --job-name=気候モデルモデルモデル &&
	launch 80x24 flux top &&
	see " a\?]2;x\?\?\?b\?%s {6}1 " " 気候モデル {9}1 " " 気候モデルモ\+ {6}1 " \
		"^気候モデルモデルモデル: on " &&
	launch 80x24 env LC_ALL=C flux top && see " \?{5} {14}1 "
'

test_expect_success 'it fits any size of terminal' '
	test_when_finished cancel_all &&
	runs=$(occupy -N2) && waits=$(flux submit true) &&
	launch 1x1 flux top && resize 80x24 && see "^nodes " "$runs" "$waits" "^q quit" &&
	resize 120x30 && see "^flux top.{92,}size 2" " ST NTASKS" &&
	resize 30x9 && see "^jobs " "^ PENDING +NAME +REASON" "$waits" "^q quit" &&
	! grep nodes screen &&
	resize 24x4 && see "^>$runs" && press j && see "^>$waits" &&
	resize 2x2 && see "^f\+" && press j k G Tab l Enter &&
	resize 80x24 && see "^nodes " "$runs" "$waits" &&
	press C-c && ends 130
'

test_expect_success 'Enter moves into an instance, and q back' '
	child=$(flux alloc --bg -n2 -t1h) &&
	grandchild=$(flux proxy $child flux alloc --bg -n1) &&
	inner=$(flux proxy $child/$grandchild flux submit --job-name=inner sleep 300) &&
	plain=$(occupy) &&
	launch 80x24 flux top && see "^>$plain " "^ $child/ " && is_blue $child &&
	press Enter && see "$plain is not a running instance" &&
	press j Enter && see "^flux top  $child .*depth 1, .* left$" "1/2 used" "^>$grandchild/" &&
	press Enter && see "^flux top  $child/$grandchild .*depth 2" "^>$inner +inner" "^q back" &&
	press q && see "^flux top  $child " && press q && see "^>$child/" "^q quit"
'

test_expect_success 'TARGET names an instance, and colour can be refused' '
	launch 80x24 flux top $child/$grandchild && see "^flux top  $child/$grandchild " inner &&
	launch 80x24 flux top --color=never && see "^ $child/" && ! is_blue $child &&
	launch 80x24 env NO_COLOR=1 flux top && see "^ $child/" && ! is_blue $child
'

test_expect_success 'when an instance ends, the one around it comes back' '
	test_when_finished cancel_all &&
	launch 80x24 flux top && see "^ $child/" &&
	press j Enter && see "^>$grandchild/" && press Enter && see inner &&
	flux shutdown --quiet $child &&
	see "^$child has ended" "^flux top  +size 2" "^>$plain " "1 running" &&
	press q && ends 0
'

test_expect_success 'a signal leaves the terminal as it was' '
	launch 80x24 flux top && see "^nodes " && kill $(cat pid) && ends 143
'

test_expect_success 'a node that is lost shows as down, and a lost broker ends it' '
	start_instance -s2 --test-exit-mode=leader &&
	launch 80x24 flux top && see "0/2 used$" &&
	kill -KILL $(broker_pid 1) && see "x{20}\] 0/2 used  1 down" "0/8 used  4 down" &&
	kill -KILL $(flux getattr broker.pid) &&
	see "^flux-top: lost the broker" && ends 1
'

test_expect_success 'it ends with its terminal' '
	launch 80x24 flux top && see "^nodes " &&
	term respawn-pane -k -t $sessions: sleep 300 && eventually gone pid
'

cat >site.toml <<-\END
	fake-resources = { nnodes = 1000, gpus-per-node = 4 }
	resource.config = [{ hosts = "fake[0-9]", properties = ["debug"] }]
	queues = { batch = {}, debug = { requires = ["debug"] } }
END

test_expect_success 'a queue is shown alone, with its nodes' '
	start_instance --conf=site.toml && flux queue start batch &&
	runs=$(fill -q batch -N500) && waits=$(pretend -q debug) &&
	launch 80x24 flux top -q debug &&
	see "^flux top  queue debug" " 10/10 +used" "^gpus .* 40/40 +used" \
		"0 running, 1 pending" "^queues batch  debug \(stopped\)" "^>$waits" &&
	press l && see "500/1000 +used" "$runs +batch" "$waits +debug" &&
	press l && see "queue batch" "1 running, 0 pending" && ! grep $waits screen &&
	press h h && see "queue debug" "^>$waits"
'

test_expect_success 'a long queue can be scrolled to its end' '
	start_instance --conf=site.toml && flux queue start batch &&
	launch 80x24 flux top && see "No job" &&
	pretend -q batch -N10 --cc=1-5000 --job-name=j{cc} --quiet &&
	pretend -q batch --begin-time=+1h --cc=1-20 --job-name=late{cc} --quiet &&
	see "100 running, 4920 pending" "^>.* j100 " "1-5 of 100" " j102 .* behind 1 job" &&
	press NPage NPage && see "^>.* j90 " "7-11 of 100" &&
	press End && see "^>.* late20 " "4915-4920 of 4920" &&
	press -N20 k && see "^>.* j5000 .* behind 4899 jobs" " late1 " &&
	press Home && see "^>.* j100 "
'

test_done
