#!/bin/sh
# shellcheck disable=SC2016 source-path=SCRIPTDIR
test_description='Repeating a submission with --key'
. "$(dirname "$0")/lib.sh"

for option in -Slog-stderr-level=3 -Sstatedir=state; do
	case $option in
	*statedir*) mode='with a statedir' ;;
	*) mode='with no statedir' ;;
	esac

	test_expect_success "$mode, a key gives one job, pending or finished" '
		start_instance $option && rm -f ran &&
		once() { flux submit --key=once "$@" sh -c "echo >>ran"; } &&
		id=$(once --urgency=hold) &&
		prints $id once &&
		flux job urgency $id default &&
		flux job status $id &&
		prints $id once --wait --env=OTHER=1 --begin-time=+1h &&
		flux queue disable -m closed &&
		prints $id once &&
		flux queue enable &&
		has_lines 1 ran
	'

	test_expect_success "$mode, requests at one moment get one job" '
		start_instance $option && rm -f ran &&
		seq 12 | xargs -P12 -I@ flux submit --key=race --wait sh -c "echo >>ran" >ids &&
		has_lines 12 ids &&
		sort -u ids >unique && has_lines 1 unique &&
		has_lines 1 ran
	'

	test_expect_success "$mode, a key is refused for other work, until a purge" '
		start_instance $option &&
		id=$(flux submit --key=work --wait echo a) &&
		refuses "key belongs to $id" flux submit --key=work echo b &&
		refuses "key belongs to $id" flux submit --key=work -n2 echo a &&
		refuses "key belongs to $id" flux submit --key=work --cwd=/ echo a &&
		flux job purge --force $id &&
		prints b flux run --key=work echo b
	'
done

test_expect_success 'a refused request does not use up its key' '
	start_instance &&
	refuses unsatisfiable flux submit --key=big -N9 true &&
	prints x flux run --key=big echo x
'

test_expect_success 'each copy has the key, so a wider ensemble adds only the rest' '
	start_instance -Sstatedir=state && rm -f ran &&
	sweep() { flux submit --key=sweep --wait "$@" sh -c "echo {cc} >>ran"; } &&
	sweep --cc=2,4 >some &&
	sweep --cc=1-5 >all &&
	prints "$(paste -sd" " some)" sed -n "2p;4p" all &&
	prints "$(paste -sd" " all)" sweep --cc=1-5 &&
	prints "$(paste -sd" " all)" sweep --cc=1-5 -t {cc}h &&
	prints_sorted "1 2 3 4 5" cat ran
'

test_expect_success 'flux run gives the output and status of the first run' '
	start_instance && rm -f ran &&
	for word in first second; do
		echo $word | test_expect_code 3 \
			flux run --key=run sh -c "cat; echo >>ran; exit 3" >out 2>err &&
		prints first cat out || return
	done &&
	has_lines 1 ran
'

test_expect_success 'flux batch compares the script' '
	start_instance &&
	printf "#!/bin/sh\n#flux: --key=batch\necho a\n" >script &&
	id=$(flux batch -n1 script) &&
	prints $id flux batch -n1 script &&
	echo "echo b" >>script &&
	refuses "key belongs to $id" flux batch -n1 script
'

test_expect_success 'flux bulksubmit needs a key for each input' '
	start_instance &&
	refuses "two jobs would have the key .k." flux bulksubmit --key=k true ::: a b &&
	prints "" flux jobs -ano "{id}" &&
	ids=$(flux bulksubmit --key=k{} true ::: a b | paste -sd" ") &&
	prints "$ids" flux bulksubmit --key=k{} true ::: a b
'

test_expect_success 'a key must be text, and not too long' '
	start_instance &&
	refuses "1 to 1024 bytes" flux submit --key= true &&
	refuses "1 to 1024 bytes" flux submit --key=$(printf %01025d 0) true &&
	refuses "1 to 1024 bytes" flux submit -S submit-key=5 true &&
	refuses "not UTF-8" flux submit --key="$(printf "caf\351")" true
'

test_expect_success 'a key outlasts SIGKILL' '
	start_instance -Sstatedir=killed &&
	ended=$(flux submit --key=ended --wait true) &&
	held=$(flux submit --key=held --urgency=hold true) &&
	kill -KILL $(flux getattr broker.pid) &&
	test_expect_code 137 await_instance &&
	start_instance -Sstatedir=killed &&
	prints $ended flux submit --key=ended true &&
	prints $held flux submit --key=held true
'

test_done
