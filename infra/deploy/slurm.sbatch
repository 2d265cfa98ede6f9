#!/usr/bin/env bash
# Start Ray on the allocation and run one job on it. The arguments are those of `wordbreed run`:
#   sbatch infra/deploy/slurm.sbatch /data/text --out /data/runs --period month --publish /data/vectors
#SBATCH --job-name=wordbreed
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=12:00:00
#SBATCH --no-kill
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

time_limit=${TIME_LIMIT:-700m} # short of --time, so that the job stops itself while Ray is still up
most_restarts=${MOST_RESTARTS:-10}

# A new token for each allocation. It travels in the environment, never on a command line.
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=
export WORDBREED_CACHE=${WORDBREED_CACHE:-/tmp/wordbreed-$UID}

# This script runs on one of the nodes, which becomes Ray's head. Its name in Slurm may not resolve.
host=$(scontrol --oneliner show node "$SLURMD_NODENAME" | sed -E 's/.* NodeAddr=([^ ]+).*/\1/')
host=$(getent ahostsv4 "$host" | sed -n '1s/ .*//p')
address=$host:6379
others=$((SLURM_JOB_NUM_NODES - 1))
step=(srun --overlap --ntasks-per-node=1)

"${step[@]}" --nodes=1 --ntasks=1 --nodelist="$SLURMD_NODENAME" \
    ray start --head --node-ip-address="$host" --port=6379 --include-dashboard=false --block &
for _ in {1..60}; do
    ray health-check --address="$address" >/dev/null 2>&1 && break
    sleep 2
done
if ((others > 0)); then
    # --no-kill: the job retries a lost node's work on the others.
    "${step[@]}" --nodes="$others" --ntasks="$others" --exclude="$SLURMD_NODENAME" --no-kill \
        ray start --address="$address" --block &
fi

# Variants are placed by the nodes that have joined, so wait for all of them.
python - "$address" "$SLURM_JOB_NUM_NODES" <<'PYTHON'
import sys, time, ray

ray.init(address=sys.argv[1], logging_level="ERROR")
deadline = time.monotonic() + 300
while sum(node["Alive"] for node in ray.nodes()) < int(sys.argv[2]):
    if time.monotonic() > deadline:
        sys.exit("Not every node joined Ray within 5 minutes.")
    time.sleep(2)
PYTHON

code=0
wordbreed run "$@" --ray "$address" --time-limit "$time_limit" --log-format json || code=$?

# 75: stopped, with its work saved. The same script resumes it.
if ((code == 75 && ${SLURM_RESTART_COUNT:-0} < most_restarts)); then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$code"
