#!/usr/bin/env bash
# Tries a release as a user would: the archive and a fresh clone each run the quick sweep,
# oombench-bench and verify, outside the checkout. Further arguments go to "oombench run".
set -euo pipefail
usage="Usage: check-release.sh ARCHIVE PYTHON_WITH_PYTORCH [OPTION...]"
archive=$(realpath "${1:?$usage}")
python=${2:?$usage}
run_options=("${@:3}")
checkout=$(realpath "$(dirname "$(realpath "$0")")/../..")
((EUID != 0)) || { echo "check-release.sh: run it as an ordinary user" >&2 && exit 2; }

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

try_programs_in() {
  "$1/oombench" run -d sim:t4 "${run_options[@]}"
  "$1/oombench-bench" -d sim:t4 -w resnet50 --batch 8 --steps 100
  "$1/oombench" run -d sim:t4 -w vgg16 --no-remedies --out vgg.json
  "$1/oombench" verify vgg.json --python "$python" --on virtual --steps 5 --no-max-batch
}

tar -xzf "$archive"
try_programs_in oombench-*/bin

git clone --quiet "file://$checkout" clone
clone/scripts/build.sh
try_programs_in clone/build/bin
echo "The archive and a clone both work."
