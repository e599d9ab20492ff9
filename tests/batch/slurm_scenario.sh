#!/usr/bin/env bash
# Usage: slurm_scenario.sh SHARD BATCH_ARGUMENT...
# Submits a three-shard batch and cancels shard SHARD. Then submits the same command again, and
# requeues SHARD while its variant that prints "up" is running.
set -eu
slow_shard=$1
arguments=("${@:2}")
output_directory='o u%t'
submit_batch() {
  "$(dirname "$0")/../../scripts/slurm" --shards 3 --out "$output_directory" "$@" "${arguments[@]}"
}
wait_for_empty_queue() { while [ -n "$(squeue --noheader)" ]; do sleep 0.2; done; }

jobs=$(submit_batch --sbatch --hold)
scancel "${jobs% *}_$slow_shard"
for shard in 1 2 3; do [ $shard = "$slow_shard" ] || scontrol release "${jobs% *}_$shard"; done
wait_for_empty_queue
cp "$output_directory/leaderboard.log" first.log

jobs=$(submit_batch)
task=${jobs% *}_$slow_shard
until grep -qsx up "$output_directory/shard-$slow_shard.log"; do sleep 0.05; done
scontrol requeue "$task"
until [ "$(squeue --noheader --jobs "$task" --format %T)" = PENDING ]; do sleep 0.2; done
sleep 2 # A node rejects a job that restarts within the same second in which it was stopped.
scontrol update JobId="$task" StartTime=now
wait_for_empty_queue
