#!/usr/bin/env bash
# Checks oombench on a real card, and packs what it saw. Needs neither the network nor root.
set -uo pipefail
SECONDS=0
root=$(cd "$(dirname "$0")/.." && pwd)

usage() {
  cat <<'TEXT'
Usage: validate-gpu.sh [--device cuda:N] [--out ARCHIVE]

Runs probe, selftest, a step of three workloads, a short sweep of them and verify_torch.py in under
8 minutes, and leaves one .tar.gz, by default in $OUT or else here. Exits with the highest status of
any stage; a timeout is 3.

  OOMBENCH_BIN     folder of oombench (default: the one that came with this script)
  OOMBENCH_BUDGET  seconds for all the stages (default: 460)
  PYTHON           the Python that has PyTorch (default: python3)
TEXT
}

refuse() {
  echo "validate-gpu.sh: $1" >&2
  exit 2
}

device=cuda:0
archive=${OUT:-.}/oombench-validation-$(date -u +%Y%m%dT%H%M%SZ).tar.gz
while (($# > 0)); do
  case $1 in
    -h | --help) usage && exit 0 || exit 4 ;;
    --device | --out) [[ -n ${2:-} ]] || refuse "$1 needs a value" ;;&
    --device) device=$2 ;;
    --out) archive=$2 ;;
    *) refuse "unknown argument '$1'; see --help" ;;
  esac
  shift 2
done
budget=${OOMBENCH_BUDGET:-460}
python=${PYTHON:-python3}
bin=${OOMBENCH_BIN:-$root/build/bin}
[[ $device == cuda:?* ]] || refuse "--device must be a real card, such as cuda:0, not '$device'"
[[ $budget =~ ^[1-9][0-9]*$ ]] || refuse "OOMBENCH_BUDGET must be whole seconds, not '$budget'"
[[ ! -d $archive && -d $(dirname -- "$archive") && -w $(dirname -- "$archive") ]] ||
  refuse "cannot write the file '$archive'"

scratch=$(mktemp -d) || exit 4
work=$scratch/oombench-validation
mkdir "$work"
worst=0
child=
# Named, since the budget does not grow with the catalogue.
workloads=(resnet50 mask-rcnn v2b)
pending=(libraries probe selftest "${workloads[@]/#/trial-}" run verify-torch)

# report STAGE STATUS TEXT: gives a stage its line in the summary.
report() {
  printf '%-15s %s\n' "$1" "$3" | tee -a "$work/summary.txt"
  (($2 <= worst)) || worst=$2
  [[ ${pending[0]:-} != "$1" ]] || pending=("${pending[@]:1}")
}

left() { echo $((budget - SECONDS)); }
share() { echo $(((budget * $1 + 99) / 100)); }

# limited SECONDS COMMAND...: returns 124 if it, or the budget, runs out.
limited() {
  local seconds=$(($1 < $(left) ? $1 : $(left))) start=$SECONDS status
  ((seconds > 0)) || return 124
  # In the background, so that a signal is handled at once.
  timeout --kill-after=5 "$seconds" "${@:2}" &
  child=$!
  wait "$child"
  status=$?
  child=
  ((status != 137 || SECONDS - start < seconds)) || status=124
  return "$status"
}

# stage NAME SECONDS COMMAND...: logs and reports the command, and returns as `limited` does.
stage() {
  local start=$SECONDS status words=(passed FAILED "FAILED: bad usage" "INCONCLUSIVE")
  limited "${@:2}" >"$work/$1.log" 2>&1
  status=$?
  local took="after $((SECONDS - start)) s"
  case $status in
    [0-3]) report "$1" "$status" "${words[status]} (exit $status $took)" ;;
    124) report "$1" 3 "TIMED OUT $took" ;;
    *) report "$1" 4 "FAULT (exit $status $took)" ;;
  esac
  return "$status"
}

# replace TEXT WITH: in every file, wherever TEXT is not part of a longer word.
replace() {
  ((${#1} > 1)) || return 0
  local pattern
  # shellcheck disable=SC2001  # Bash before 5.2 cannot refer to the match.
  pattern=$(sed 's/[][\\.*^$/]/\\&/g' <<<"$1")
  LC_ALL=C sed -i "s/\(^\|\W\)$pattern\b/\1$2/g" "$work"/*
}

# shellcheck disable=SC2317  # Reached through the trap.
finish() {
  trap '' INT TERM HUP
  [[ -z $child ]] || { kill "$child" && wait "$child"; }
  for name in "${pending[@]}"; do report "$name" 3 "not completed"; done
  rm -rf "$work"/.[!.]*
  replace "$root" CHECKOUT
  replace "${HOME:-}" HOME
  for name in "$(uname -n)" "$(uname -n | cut -d. -f1)"; do replace "$name" HOST; done
  for name in "$(id -un 2>/dev/null)" "${USER:-}" "${SUDO_USER:-}"; do replace "$name" USER; done
  if tar -C "$scratch" --owner=0 --group=0 --numeric-owner -cz "${work##*/}" >"$archive"; then
    echo "Saved $archive"
    rm -rf "$scratch"
  else
    echo "validate-gpu.sh: cannot write '$archive'; the files are in $work" >&2
    worst=4
  fi
  exit "$worst"
}
# A signal can come while a stage's output is redirected.
exec 3>&1 4>&2
trap 'finish >&3 2>&4' EXIT
trap 'exit 3' INT TERM HUP

# Named fields only: the usual table lists other people's processes.
query=--query-gpu=index,name,driver_version,memory.total,memory.used,compute_mode,mig.mode.current
if limited "$(share 3)" nvidia-smi "$query" --format=csv >"$work/nvidia-smi.log" 2>&1; then
  report nvidia-smi 0 recorded
else
  report nvidia-smi 0 "not available"
fi

[[ -x $bin/oombench ]] || { report libraries 3 "MISSING: the program $bin/oombench" && exit; }
# PyTorch's pip packages may hold the host's only CUDA libraries.
missing_libraries() {
  limited "$(share 3)" "$bin/oombench" trial -d sim:t4 -w resnet18 --batch 1 --steps 1 \
    --workspace cudnn -p mode=infer >"$work/libraries.log" 2>&1
  grep -q -e --libs-from "$work/libraries.log"
}
if missing_libraries && export OOMBENCH_LIBS_FROM=${OOMBENCH_LIBS_FROM:-$python} && missing_libraries; then
  report libraries 3 "MISSING: $(tr -s '\n ' ' ' <"$work/libraries.log")" && exit
fi
report libraries 0 found

stage probe "$(share 7)" "$bin/oombench" probe -d "$device" --out "$work/card.json"
if (($? == 3)); then
  cat "$work/probe.log" >&2
  exit
fi
stage selftest "$(share 35)" "$bin/oombench" selftest -d "$device" --out "$work/selftest.json"

# cuDNN plans each new shape, which fits the budget for one step but not for a whole sweep.
sweep=(--workspace estimate --steps "100,1000" --seeds 2)
for workload in "${workloads[@]}"; do
  stage "trial-$workload" "$(share 7)" "$bin/oombench" trial -d "$device" -w "$workload" \
    --workspace cudnn --batch 2 --steps 1 --out "$work/trial-$workload.json"
  sweep+=(-w "$workload")
done

limited "$(share 7)" "$python" -c 'import torch, torchvision' >"$work/import.log" 2>&1
import_status=$?
kept_for_torch=$((import_status == 0 ? $(share 20) : 0))
stage run $(($(left) - kept_for_torch)) \
  "$bin/oombench" run -d "$device" "${sweep[@]}" --out "$work/run.json"

if ((import_status == 124)); then
  report verify-torch 3 "skipped: TIMED OUT importing torch"
elif ((import_status != 0)); then
  report verify-torch 0 "skipped: torch and torchvision do not import"
elif [[ ! -s $work/run.json ]]; then
  report verify-torch 3 "skipped: the run left no result"
else
  # Its own limit comes first, so that it can say what it did not reach.
  stage verify-torch "$(left)" "$python" "$root/scripts/verify_torch.py" \
    "$work/run.json" --steps 20 --time-limit $(($(left) > 5 ? $(left) - 5 : 1))
fi

if grep -qs '"test_double": *true' "$work"/*.json; then
  report card 3 "INCONCLUSIVE: a test double of CUDA ran, so nothing was measured"
fi
