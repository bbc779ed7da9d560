#!/usr/bin/env bash
# Splits one sweep over a Slurm array, and merges the shards when the array has ended.
set -uo pipefail
# shellcheck source=scripts/slurm/common.sh
source "$(dirname -- "$(realpath -- "$0")")/common.sh"

usage() {
  cat <<'TEXT'
Usage: sweep.sh --shards N --dir FOLDER [OPTIONS] [OPTIONS OF 'oombench run']

Submits the jobs and returns. The last job writes FOLDER/result.json, or says in FOLDER/merge.log
which shards are missing.

  --shards N           tasks in the array
  --dir FOLDER         a new folder that the nodes can write to
  --resume             go on with the unfinished shards of FOLDER; give the same options again
  -d, --device DEVICE  cuda:0, the GPU that Slurm gives each task (default), or sim:CARD
  --sbatch OPTION      passed to sbatch, such as --sbatch --partition=gpu (repeats)

  OOMBENCH_BIN         folder of oombench (default: the one that came with this script)
TEXT
}

# shellcheck disable=SC2317  # Runs on the node.
run_shard() {
  local folder=$1/shards/$SLURM_ARRAY_TASK_ID status
  local run=("$OOMBENCH_BIN/oombench" run --shard "$SLURM_ARRAY_TASK_ID/$2" --out "$folder/result.json")
  [[ ! -e $folder/done ]] || return 0
  mkdir -p "$folder"
  "${run[@]}" --resume "${@:3}"
  status=$?
  # A task that comes back on another card cannot use the first one's cells.
  if ((status == 2)) && compgen -G "$folder/result.json*" >/dev/null; then
    "${run[@]}" "${@:3}"
    status=$?
  fi
  ((status != 0)) || touch "$folder/done"
  return "$status"
}

# shellcheck disable=SC2317  # Runs on the node.
merge_shards() {
  "$OOMBENCH_BIN/oombench" merge "$1/shards" --out "$1/result.json"
  local status=$?
  echo "$status" >"$1/status"
  return "$status"
}

shards=
dir=
device=cuda:0
resume=false
run_options=()
while (($# > 0)); do
  case $1 in
    --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;;
    -d?*) set -- -d "${1#-d}" "${@:2}" ;;
  esac
  case $1 in
    --) run_options+=("$@") && break ;;
    -h | --help) usage && exit 0 || exit 4 ;;
    --out | --shard) refuse "$1 is set for each task; see --help" ;;
    --shards | --dir | -d | --device | --sbatch) [[ -n ${2:-} ]] || refuse "$1 needs a value" ;;&
    --shards) shards=$2 && shift ;;
    --dir) dir=$2 && shift ;;
    -d | --device) device=$2 && shift ;;
    --sbatch) sbatch_options+=("$2") && shift ;;
    --resume) resume=true ;;
    *) run_options+=("$1") ;;
  esac
  shift
done
[[ $shards =~ ^[1-9][0-9]{0,4}$ && -n $dir ]] || refuse "give --shards N and --dir FOLDER"
case $device in
  cuda:0) sbatch_options=(--gres=gpu:1 "${sbatch_options[@]}") ;;
  sim:?*) ;;
  *) refuse "--device must be cuda:0 or sim:CARD, not '$device'" ;;
esac
require_programs

dir=$(realpath -m -- "$dir")
shard_arguments=("$shards" -d "$device" "${run_options[@]}")
if $resume; then
  [[ -f $dir/options && $(<"$dir/options") == "${shard_arguments[*]@Q}" ]] ||
    refuse "--resume: '$dir' does not hold a sweep with these options"
  if [[ -f $dir/jobs && -n $(squeue --noheader --jobs="$(<"$dir/jobs")" 2>/dev/null) ]]; then
    refuse "the jobs $(<"$dir/jobs") of this sweep have not ended" 3
  fi
  rm -f "$dir"/{result.json,status}
else
  [[ ! -e $dir ]] || refuse "'$dir' exists; choose a new folder, or add --resume"
  mkdir -p "$dir"/{shards,logs} || refuse "cannot make the folder '$dir'"
  echo "${shard_arguments[*]@Q}" >"$dir/options"
fi

array=$(job run_shard "$dir" "${shard_arguments[@]}" |
  submit "$dir/logs/%A_%a.log" --job-name=oombench-shard --array="0-$((shards - 1))") ||
  refuse "Slurm refused the array" 3
merge=$(job merge_shards "$dir" |
  submit "$dir/merge.log" --job-name=oombench-merge --gres=none --dependency="afterany:$array") || {
  scancel "$array"
  refuse "Slurm refused the merge, so the array was cancelled" 3
}
echo "$array,$merge" >"$dir/jobs"
echo "Submitted $shards shards as job $array. Job $merge will merge them into $dir/result.json"
