#!/usr/bin/env bash
# Holds one card against its accepted baseline. Needs neither the network nor root.
set -uo pipefail
# A closed pipe or a limit on file size is a failed write, and must not end the night.
trap '' PIPE XFSZ
self=$(realpath -- "$0")

usage() {
  cat <<'TEXT'
Usage: nightly.sh [OPTIONS] [OPTIONS OF 'oombench run']
       nightly.sh [--dir FOLDER] --accept RESULT...

Runs the selftest and a sweep, keeps the result, compares it with the card's baseline, and publishes
the history. Exits 0 if the card passed, 1 if it regressed, 2 on bad usage or a bad file, 3 if it
could not be checked, and 4 on a fault.

  -d, --device DEVICE        cuda:N, cuda:UUID or sim:CARD (default: cuda:0)
  --dir FOLDER               baselines, history and site (default: ~/.local/state/oombench)
  --report FOLDER            a new folder for tonight's logs and reports (default: under nights/)
  --speed-tolerance PERCENT  as for 'oombench compare'
  --no-publish               leave the site alone
  --accept RESULT...         make each result its card's baseline, and run nothing

  OOMBENCH_BIN               folder of oombench (default: the one that came with this script)
TEXT
}

refuse() {
  echo "nightly.sh: $1" >&2
  exit "${2:-2}"
}

# file_name TEXT: itself where it is harmless, and otherwise a harmless name that stands for it.
file_name() {
  local LC_ALL=C
  if [[ $1 =~ ^[A-Za-z0-9][A-Za-z0-9._-]{0,79}$ ]]; then
    echo "$1"
  else
    local plain=${1//[^A-Za-z0-9]/_}
    echo "${plain:0:60}-$(sha256sum <<<"$1" | head -c 12)"
  fi
}

# field FILE OBJECT KEY: a string in a top-level object, in the layout that oombench writes.
field() { LC_ALL=C sed -n "/^  \"$2\": {\$/,/^  }/s/^    \"$3\": \"\(.*\)\",\?\$/\1/p" "$1"; }

card_of() {
  local name
  name=$(field "$1" environment uuid)
  [[ -n $name ]] || name=$(field "$1" card name)
  [[ -n $name ]] && file_name "$name"
}

# put FILE: replaces it with standard input, whole or not at all.
put() {
  local new=$1.$$.new
  mkdir -p -- "${1%/*}" && cat >"$new" && sync -- "$new" && mv -fT -- "$new" "$1" && return 0
  rm -f -- "$new"
  return 1
}

accept() {
  local result card why record
  local -A chosen=()
  for result in "$@"; do
    [[ -f $result ]] || refuse "there is no file '$result'"
    # Merging one result succeeds only if it is a whole sweep with every cell concluded.
    why=$("$oombench" merge "$(realpath -- "$result")" 2>&1 >/dev/null)
    case $? in
      0) ;;
      2) refuse "nothing accepted: ${why:-"'$result' has an invalid cell"}" ;;
      *) refuse "nothing accepted: '$result' is incomplete${why:+ ($why)}" 3 ;;
    esac
    card=$(card_of "$result") || refuse "nothing accepted: '$result' was reformatted"
    [[ -z ${chosen[$card]:-} ]] || refuse "nothing accepted: two results are of the card $card"
    chosen[$card]=$result
  done
  for card in "${!chosen[@]}"; do
    put "$dir/baselines/$card.json" <"${chosen[$card]}" || refuse "cannot write in '$dir'" 4
    record="$(date -u +%FT%TZ) accepted ${chosen[$card]} for $card"
    echo "$record" >>"$dir/accepted.log" || refuse "$record, but cannot write in '$dir'" 4
    echo "$record" || true
  done
}

device=cuda:0
dir=${XDG_STATE_HOME:-${HOME:+$HOME/.local/state}}
dir=${dir:+$dir/oombench}
night=
publish=true
to_accept=()
card_options=()
run_options=()
compare_options=()
while (($# > 0)); do
  case $1 in
    --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
    -d?*) set -- -d "${1#-d}" "${@:2}" ;;
  esac
  case $1 in
    -h | --help) usage && exit 0 || exit 4 ;;
    --out | --json | --shard | --resume) refuse "$1 does not apply: a night is one whole sweep" ;;
    -d | --device | --dir | --report | --speed-tolerance | --accept | \
      --allow | --capacity | --timeout | --libs-from)
      [[ -n ${2:-} ]] || refuse "$1 needs a value"
      ;;&
    -d | --device) device=$2 && shift ;;
    --dir) dir=$2 && shift ;;
    --report) night=$2 && shift ;;
    --speed-tolerance) compare_options=("$1" "$2") && shift ;;
    --allow | --capacity | --timeout | --libs-from) card_options+=("$1" "$2") && shift ;;
    --no-publish) publish=false ;;
    --accept) to_accept=("${@:2}") && break ;;
    *) run_options+=("$1") ;;
  esac
  shift
done
[[ $device == sim:?* || ($device == cuda:?* && $device != cuda:all) ]] ||
  refuse "--device must name one card, such as cuda:0, not '$device'"
[[ -n $dir ]] || refuse "HOME is not set, so give --dir"
dir=$(realpath -m -- "$dir")
oombench=${OOMBENCH_BIN:-${self%/*/*}/build/bin}/oombench

if ((${#to_accept[@]} > 0)); then
  [[ -x $oombench ]] || refuse "there is no program $oombench; set OOMBENCH_BIN" 3
  accept "${to_accept[@]}"
  exit
fi

# Hosts can share the folder, and each has a cuda:0.
slot=$(file_name "$(uname -n)")/$(file_name "${device/:/-}")
stamp=$(date -u +%FT%H%M%SZ)-$$
mkdir -p "$dir/locks/${slot%/*}" || refuse "cannot write in '$dir'"
exec 9>>"$dir/locks/$slot" || refuse "cannot write in '$dir'"
flock --nonblock --conflict-exit-code 100 9
case $? in
  0) ;;
  100) refuse "another night is still running on $device" 3 ;;
  *) refuse "cannot lock '$dir/locks/$slot'" 4 ;;
esac
night=$(realpath -m -- "${night:-$dir/nights/$slot/$stamp}")
{ mkdir -p "${night%/*}" && mkdir "$night"; } || refuse "--report must be a new folder"

status=4
reason="nightly.sh ended early"
child=

# step NAME ARGUMENT...: runs oombench into NAME.txt and NAME.log. Returns 0 to 4.
step() {
  # In the background, so that a signal is handled at once.
  "$oombench" "${@:2}" >"$night/$1.txt" 2>"$night/$1.log" &
  child=$!
  wait "$child"
  local code=$?
  child=
  return $((code > 4 ? 4 : code))
}

last_words() {
  cat "$night/$1.txt" "$night/$1.log" | grep -v '^[. ]*$' | tail -n 1 ||
    echo "its log is empty, so it was killed or the disk is full"
}

conclude() { status=$1 reason=$2; }

# mishap TEXT: spoils a pass, and leaves any other verdict as it is.
mishap() {
  echo "nightly.sh: $1" >&2
  ((status != 0)) || conclude 4 "$reason, but $1"
}

# Sweeps, keeps the result, and compares it. Always concludes.
check() {
  local result=$night/result.json ran compared card kept command
  # The explicit shard overrides the one that a Slurm array or an Indexed Job would imply.
  step run run -d "$device" --shard 0/1 --out "$result" "${card_options[@]}" "${run_options[@]}"
  ran=$?
  if [[ ! -s $result ]]; then
    conclude $((ran < 2 ? 4 : ran)) "the sweep left no result: $(last_words run)"
    return
  fi
  card=$(card_of "$result") || { conclude 4 "$result names no card" && return; }
  kept=$dir/history/$card/$stamp.json
  put "$kept" <"$result" || { conclude 4 "cannot write $kept" && return; }

  local baseline=$dir/baselines/$card.json
  if [[ ! -e $baseline ]]; then
    cat "$night/run.txt"
    if ((ran == 0)); then
      printf -v command '%q --dir %q --accept %q' "$self" "$dir" "$kept"
      conclude 3 "$card has no baseline. To accept this result: $command"
    else
      conclude $((ran < 2 ? 3 : ran)) "$card has no baseline, and this sweep is incomplete"
    fi
    return
  fi

  step comparison compare "$baseline" "$result" "${compare_options[@]}" \
    --out "$night/comparison.json" --markdown "$night/comparison.md" \
    --junit "$night/comparison.xml" --prometheus "$night/comparison.prom"
  compared=$?
  cat "$night/comparison.txt"
  case $compared,$ran in
    0,0) conclude 0 "$card holds its baseline" ;;
    1,*) conclude 1 "$card is worse than its baseline" ;;
    0,* | 3,[24]) conclude $((ran < 2 ? 3 : ran)) "the sweep of $card is incomplete" ;;
    3,*) conclude 3 "$card could not be compared in full with its baseline" ;;
    *) conclude "$compared" "the comparison failed: $(last_words comparison)" ;;
  esac
}

confirm_slowdown() {
  echo "Only speed fell. Sweeping once more."
  conclude 4 "cannot set the first sweep aside"
  mkdir "$night/first" && mv "$night"/{run,result,comparison}.* "$night/first/" || return
  conclude 3 "a slowdown was not confirmed"
  check
  case $status in
    0) reason+="; a slowdown did not repeat" ;;
    1) reason+=", in two sweeps" ;;
    *) reason="a slowdown was neither confirmed nor cleared: $reason" ;;
  esac
}

publish_history() {
  exec 8>>"$dir/locks/.site"
  local code=4
  if flock --wait 600 8; then
    step publish publish "$dir/history" --out "$dir/site"
    code=$?
  fi
  case $code in
    0) echo "Published $dir/site" ;;
    3) echo "Nothing was published: $(last_words publish)" ;;
    *) mishap "publishing failed: $(last_words publish)" ;;
  esac
}

# Written on every night, so that one which compared nothing replaces the last pass.
metrics() {
  # node_exporter refuses a series that stands in two cards' files.
  local label="device=\"${slot#*/}\""
  [[ ! -f $night/comparison.prom ]] ||
    sed -E "s/^\w+\{/&$label,/; s/^(\w+) /\1{$label} /" "$night/comparison.prom"
  cat <<TEXT
# HELP oombench_nightly_status Exit status of the last night; 0 is a pass.
# TYPE oombench_nightly_status gauge
oombench_nightly_status{$label} $status
# HELP oombench_nightly_finished_timestamp_seconds When the last night ended.
# TYPE oombench_nightly_finished_timestamp_seconds gauge
oombench_nightly_finished_timestamp_seconds{$label} $(date +%s)
TEXT
}

# shellcheck disable=SC2317  # Reached through the trap.
finish() {
  trap '' INT TERM HUP
  [[ -z $child ]] || { kill "$child" 2>/dev/null && wait "$child"; }
  local words=(PASSED REGRESSED "BAD INPUT" INCONCLUSIVE FAULT)
  record_verdict() { echo "$status ${words[status]}: $reason" | put "$night/verdict"; }
  record_verdict || mishap "the verdict cannot be written"
  metrics | put "$dir/metrics/$slot.prom" || {
    mishap "the metrics cannot be written"
    record_verdict || rm -f -- "$night/verdict"
  }
  printf '%s\nLogs and reports: %s\n' "${words[status]}: $reason" "$night"
  exit "$status"
}
trap finish EXIT
trap 'conclude $((status == 1 ? 1 : 3)) "interrupted${checked:+ after: $reason}"; exit' INT TERM HUP
checked=

[[ -x $oombench ]] || { conclude 3 "there is no program $oombench; set OOMBENCH_BIN" && exit; }
if [[ $device == cuda:* ]]; then
  step selftest selftest -d "$device" "${card_options[@]}" --out "$night/selftest.json" || {
    conclude $(($? == 1 ? 4 : $?)) "the selftest did not pass: $(last_words selftest)"
    cat "$night/selftest.txt"
    exit
  }
fi
check
if ((status == 1)) && grep -q '^  "only_slower": true' "$night/comparison.json"; then
  confirm_slowdown
fi
checked=true
if $publish && [[ -s $night/result.json ]]; then publish_history; fi
