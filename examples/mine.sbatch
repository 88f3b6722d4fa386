#!/usr/bin/env bash
# Mines on a Slurm cluster: a job array searches the shards, and one more job merges them.
#
#     examples/mine.sbatch SHARDS OUT.rules FILE... [OPTION...]
#
# Run it on a login node, in a folder that all nodes share, with `foldry` on PATH. The options go to
# `foldry synth`; those of sbatch go in SBATCH_PARTITION and its kin. A shard whose part is there
# already is not searched again, so after a failure the same command goes on where it stopped.
#SBATCH --job-name=foldry
#SBATCH --cpus-per-task=2
#SBATCH --requeue
set -euo pipefail

if [ "${1-}" = --as-job ]; then
    shards=$2 out=$3
    # SQLite's locks are not to be trusted on every shared file system.
    synth=(foldry synth --no-cache -j "$SLURM_CPUS_PER_TASK" --from "${@:4}")
    if [ -z "${SLURM_ARRAY_TASK_ID-}" ]; then
        "${synth[@]}" --merge "$out.parts" -o "$out"
        rm -r -- "$out.parts"
    else
        part=$out.parts/$SLURM_ARRAY_TASK_ID-of-$shards.part
        [ -e "$part" ] || "${synth[@]}" --shard "$SLURM_ARRAY_TASK_ID/$shards" -o "$part"
    fi
elif [ $# -ge 3 ]; then
    mkdir -p -- "$2.parts"
    array=$(sbatch --parsable --array="1-$1" "$0" --as-job "$@")
    sbatch --dependency="afterok:${array%%;*}" --kill-on-invalid-dep=yes "$0" --as-job "$@"
else
    echo "usage: $0 SHARDS OUT.rules FILE... [OPTION...]" >&2
    exit 2
fi
