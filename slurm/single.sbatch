#!/bin/bash
# One run on one GPU, in as many turns as it needs:
#     sbatch single.sbatch CONFIG.ini [section.key=value ...]
#SBATCH --job-name=simrun
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# Slurm sends its warning signal only to what srun has started.
srun --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" "${SIMRUN:-simrun}" "$@"
status=$?

if ((status == 75 && ${SLURM_RESTART_COUNT:-0} < ${MAX_REQUEUES:-100})); then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
