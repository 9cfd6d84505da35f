#!/bin/bash
# Each task of a [sweep] on a GPU of its own, in as many turns as it needs. For ten tasks:
#     sbatch --array=0-9 array.sbatch CONFIG.ini [section.key=value ...]
# Slurm limits an array's indices, usually to 1,000. For tasks 5000 to 5009:
#     FIRST_TASK=5000 sbatch --array=0-9 array.sbatch CONFIG.ini
#SBATCH --job-name=simrun
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

index=${SLURM_ARRAY_TASK_ID:?give sbatch the tasks, as in --array=0-9}
task=$((10#${FIRST_TASK:-0} + index))
srun --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    "${SIMRUN:-simrun}" --task="$task" "$@"
status=$?

# Not SLURM_JOB_ID: one task shares its number with the array, and would requeue all the others.
if ((status == 75 && ${SLURM_RESTART_COUNT:-0} < ${MAX_REQUEUES:-100})); then
    scontrol requeue "${SLURM_ARRAY_JOB_ID}_$index"
fi
exit $status
