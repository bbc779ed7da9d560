#!/usr/bin/env bash
# Runs nightly.sh on every GPU of a Slurm partition, waits, and sums the night up.
set -uo pipefail
# shellcheck source=scripts/slurm/common.sh
source "$(dirname -- "$(realpath -- "$0")")/common.sh"

usage() {
  cat <<'TEXT'
Usage: check-fleet.sh --partition NAME --dir FOLDER [OPTIONS] [OPTIONS OF nightly.sh]

Submits a job to each node that has GPUs, and prints one summary. Exits 1 if any card regressed,
else 4 if any had a fault, else 3 if any was not checked, and 0 only if all passed.

  --partition NAME  the nodes to check
  --dir FOLDER      baselines, history and site; every node must be able to write to it
  --wait SECONDS    cancel what has not ended by then (default: 21600, six hours)
  --sbatch OPTION   passed to sbatch, such as --sbatch --account=ops (repeats)
  --no-publish      leave the site alone

  OOMBENCH_BIN      folder of oombench (default: the one that came with this script)
TEXT
}

# check_node FOLDER COUNT PROGRAM OPTION...: all the node's cards, side by side.
# shellcheck disable=SC2317  # Runs on the node.
check_node() {
  local card pid worst=0 pids=()
  for ((card = 0; card < $2; ++card)); do
    "$3" -d "cuda:$card" --report "$1/cuda-$card" "${@:4}" &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid" || worst=$(($? > worst ? $? : worst)); done
  return "$worst"
}

# count_gpus GRES: from such as gpu:a100:4(S:0,1),gpu:t4:2,mps:400.
count_gpus() {
  local rest=,$1 count=0 entry=',gpu(:[^:,(]+)?:([0-9]+)([,(].*)?$'
  while [[ $rest =~ $entry ]]; do
    count=$((count + BASH_REMATCH[2]))
    rest=${BASH_REMATCH[3]}
  done
  echo "$count"
}

partition=
dir=
patience=21600
publish=true
nightly_options=()
while (($# > 0)); do
  [[ $1 != --*=* ]] || set -- "${1%%=*}" "${1#*=}" "${@:2}"
  case $1 in
    --) nightly_options+=("$@") && break ;;
    -h | --help) usage && exit 0 || exit 4 ;;
    -d* | --device | --report | --accept | --out | --json | --shard | --resume)
      refuse "$1 does not apply: every card gets one whole sweep"
      ;;
    --partition | --dir | --wait | --sbatch) [[ -n ${2:-} ]] || refuse "$1 needs a value" ;;&
    --partition) partition=$2 && shift ;;
    --dir) dir=$2 && shift ;;
    --wait) patience=$2 && shift ;;
    --sbatch) sbatch_options+=("$2") && shift ;;
    --no-publish) publish=false ;;
    *) nightly_options+=("$1") ;;
  esac
  shift
done
[[ $partition =~ ^[[:alnum:]_][[:alnum:]_.+-]*$ && -n $dir ]] ||
  refuse "give one --partition NAME, and --dir FOLDER"
[[ $patience =~ ^[1-9][0-9]{0,8}$ ]] || refuse "--wait must be whole seconds, not '$patience'"
require_programs

dir=$(realpath -m -- "$dir")
stamp=$(date -u +%FT%H%M%SZ)-$$
name=oombench-$stamp
# The summary reads only this folder, so no other night's verdict can stand in for tonight's.
night=$dir/fleet/$partition/$stamp
mkdir -p "${night%/*}" "$dir/locks" || refuse "cannot write in '$dir'"
exec 9>>"$dir/locks/.fleet-$partition"
flock --nonblock 9 || refuse "another check of '$partition' is still running" 3
mkdir "$night" || refuse "cannot make the folder '$night'" 4

listing=$(sinfo --noheader --Node --partition="$partition" --format='%N %T %G') ||
  refuse "sinfo cannot list the partition '$partition'" 3
nodes=()
without_gpus=()
declare -A gpus=() excuse=()
trap 'patience=0' INT TERM HUP
while read -r node state gres; do
  [[ -n $node ]] || continue
  gpus[$node]=$(count_gpus "$gres")
  ((${gpus[$node]} > 0)) || { without_gpus+=("$node") && continue; }
  nodes+=("$node")
  mkdir "$night/$node"
  if [[ $state =~ ^(down|drain|fail|inval|maint|unk)|\*$ ]]; then
    excuse[$node]="the node is $state"
  elif id=$(job check_node "$night/$node" "${gpus[$node]}" \
    "$scripts/nightly.sh" --dir "$dir" --no-publish "${nightly_options[@]}" |
    submit "$night/$node/job.log" --job-name="$name" --partition="$partition" --nodelist="$node" \
      --nodes=1 --exclusive --gres="gpu:${gpus[$node]}" --no-requeue \
      2>"$night/$node/sbatch.log"); then
    excuse[$node]="job $id left no verdict"
  else
    excuse[$node]=$(tail -n 1 "$night/$node/sbatch.log")
  fi
done <<<"$listing"
((${#nodes[@]} > 0)) || refuse "the partition '$partition' has no node with a GPU" 3

# A controller that does not answer says nothing about the jobs, so that is waited out too.
until queue=$(squeue --noheader --name="$name" --format='%n %T %r') && [[ -z $queue ]]; do
  if ((SECONDS >= patience)); then
    while read -r node state why; do
      [[ -z $node ]] || excuse[$node]="cancelled while still ${state,,} ($why)"
    done <<<"$queue"
    scancel --name="$name"
    break
  fi
  sleep $((SECONDS < 60 ? 1 : 15))
done

for node in "${nodes[@]}" "${without_gpus[@]}"; do
  printf '%s\t%s\t%s\n' "$node" "${gpus[$node]}" "${excuse[$node]:-}"
done >"$night/nodes.tsv" || refuse "cannot write in '$night'" 4
summary=("$oombench" fleet "$night" --partition "$partition")
! $publish || summary+=(--publish "$dir")
"${summary[@]}"
