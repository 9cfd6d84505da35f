#!/bin/bash
# One run over several nodes, with a rank for each GPU, in as many turns as it needs:
#     sbatch mpi.sbatch CONFIG.ini [section.key=value ...]
#SBATCH --job-name=simrun
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gres=gpu:4
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

# Open MPI starts through pmix, and MPICH and Intel MPI through pmi2.
# Without --kill-on-bad-exit, the other ranks would wait for a lost one until the time is up.
srun --kill-on-bad-exit --mpi="${SLURM_MPI_TYPE:-pmix}" \
    --cpus-per-task="$SLURM_CPUS_PER_TASK" "${SIMRUN:-simrun}-mpi" "$@"
status=$?

if ((status == 75 && ${SLURM_RESTART_COUNT:-0} < ${MAX_REQUEUES:-100})); then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
