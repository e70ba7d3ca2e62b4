# shellcheck shell=bash disable=SC2154
# Runs the steps of tools/gpu-check under time limits, and keeps the summary and the archive of logs.

mkdir -p "$out" || fail 1 "--out: the folder $out cannot be made"
summary=$out/summary.txt
: >"$summary"
work=$(mktemp -d)
logs=$work/logs
mkdir "$logs"
failures=0
running=''

say() { printf '%s\n' "$*" | tee -a "$summary"; }
say_indented() { sed 's/^/           /' | tee -a "$summary"; }

count_failure() {
  say "$*"
  failures=$((failures + 1))
}

# The logs are archived after every step, so that even a check that is killed outright leaves the logs so far.
archive_logs() {
  tar -C "$work" -czf "$out/logs.tar.gz.partial" logs && mv "$out/logs.tar.gz.partial" "$out/logs.tar.gz"
}

finish() {
  local status=$?
  if [[ $running ]]; then
    kill "$running" 2>/dev/null || true
    wait "$running" || true
  fi
  ((status == 0 || failures > 0)) || count_failure "FAIL     the check itself ended early, with status $status"
  say "$failures checks failed, in $SECONDS s. The logs are in $out/logs.tar.gz."
  archive_logs
  rm -rf "$work"
}
trap finish EXIT
trap 'count_failure "STOPPED  by signal 2" && exit 130' INT
trap 'count_failure "STOPPED  by signal 15" && exit 143' TERM
trap 'count_failure "STOPPED  by signal 1" && exit 129' HUP

# run NAME SECONDS COMMAND...: runs the command with its output in the log NAME, and returns its status: 124 if it ran
# out of time. A step's limit is meant for the default --seconds, and grows with a larger one.
run() {
  local name=$1 limit=$2 grace=3 status=0
  shift 2
  ((seconds <= 540)) || limit=$((limit * seconds / 540))
  ((limit < seconds - grace - SECONDS)) || limit=$((seconds - grace - SECONDS))
  if ((limit <= 0)); then
    echo "The check's $seconds s were over before this step. See --seconds." >"$logs/$name.log"
    return 124
  fi
  # A trainer takes the first signal as a request to save, which a hung one never honours, so a second kills it. The
  # step runs in the background because bash holds its own traps back while it waits for a foreground command.
  timeout --kill-after "$grace" "$limit" "$@" >"$logs/$name.log" 2>&1 </dev/null &
  running=$!
  local began=$SECONDS
  { wait "$running" || status=$?; } 2>/dev/null
  running=''
  ((status != 137 || SECONDS - began < limit)) || status=124
  return "$status"
}

# report NAME STATUS: gives the step's line in the summary, and after a failure the end of its log.
report() {
  case $2 in
    0) say "PASS     $1" ;;
    124) count_failure "TIMEOUT  $1" ;;
    *) count_failure "FAIL     $1" ;;
  esac
  (($2 == 0)) || tail -n 12 "$logs/$1.log" | cut -c 1-200 | say_indented
  archive_logs
  (($2 == 0))
}

# check NAME SECONDS COMMAND...: runs and reports a step, and returns whether it passed. Each step has its own process,
# so that one failure hides no other.
check() {
  local status=0
  run "$@" || status=$?
  report "$1" "$status"
}

# agree NAME TOLERANCE EXPECTED ACTUAL: passes if two lists hold the same count of numbers, at least one, and each pair
# agrees to the relative tolerance. Anything that is not a number fails.
agree() {
  local status=0
  awk -v tolerance="$2" -v expected="$3" -v actual="$4" 'BEGIN {
    count = split(expected, wanted)
    if (split(actual, found) != count || count == 0) { print "expected: " expected; print "found: " actual; exit 1 }
    number = "^-?[0-9]+([.][0-9]*)?(e[-+]?[0-9]+)?$"
    for (i = 1; i <= count; ++i) {
      if (wanted[i] !~ number || found[i] !~ number) { print "value " i " is " found[i] " for " wanted[i]; exit 1 }
      error = found[i] == wanted[i] ? 0 : wanted[i] == 0 ? 1 : found[i] / wanted[i] - 1
      if (error < 0) error = -error
      if (error >= worst) { worst = error; at = i }
    }
    printf "%d values; the furthest is %s for %s, off by %.2g with %g allowed\n", count, found[at], wanted[at], worst, tolerance
    exit worst > tolerance
  }' >"$logs/$1.log" || status=$?
  if report "$1" "$status"; then say_indented <"$logs/$1.log"; fi
}

# values_in LOG PATTERN: prints what the pattern's first group matches, for each line that has it.
values_in() { sed -nE "s|.*$2.*|\1|p" "$logs/$1.log" | tr -d ,; }
