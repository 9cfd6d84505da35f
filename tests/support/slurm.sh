#!/bin/bash
# Runs a command beside a real one-node Slurm of its own, as root: slurm.sh FOLDER COMMAND...
#
# Slurm and MPI listen on every address that they find, so all runs in a network namespace that has
# only loopback. Its processes have a namespace too, so none outlives the command. The settings and
# logs go to FOLDER. Exit status 77 means that this machine cannot do it, and says why.
set -euo pipefail
PATH=$PATH:/sbin:/usr/sbin
namespaces=(unshare --net --uts --pid --mount-proc --fork --kill-child)

cannot() {
    echo "$1" >&2
    exit 77
}

if [[ $$ != 1 ]]; then
    for program in slurmctld slurmd sbatch munged ip; do
        command -v $program >/dev/null ||
            cannot "$program is missing (Debian's slurmctld, slurmd, slurm-client, munge and iproute2)"
    done
    [[ $EUID = 0 ]] || cannot "Slurm's daemons need root"
    problem=$("${namespaces[@]}" true 2>&1) || cannot "no namespace can be made for Slurm: $problem"
    exec "${namespaces[@]}" "$BASH" "$0" "$@"
fi

mkdir -p "$1/spool"
folder=$(realpath "$1")
shift

hostname localhost
ip link set lo up
# With no address but 127.0.0.1, glibc takes the machine to have no IPv4 and resolves no name.
ip address add 127.0.0.2/8 dev lo

export SLURM_CONF=$folder/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
# A requeued job waits until its credential has expired.
AuthInfo=socket=$folder/munge.socket,cred_expire=5
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
JobCompType=jobcomp/filetxt
JobCompLoc=$folder/jobs.log
# So that a sweep of a few tasks needs several arrays.
MaxArraySize=2
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=batch_sched_delay=0,sched_interval=1
DependencyParameters=kill_invalid_depend
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=32 Gres=gpu:8
PartitionName=all Nodes=localhost Default=yes
END
# Slurm only counts GPUs and hands out their numbers, so any device file can stand for them.
for gpu in {0..7}; do ln -sf /dev/null "$folder/gpu$gpu"; done
echo "Name=gpu File=$folder/gpu[0-7]" >"$folder/gres.conf"

# wait_for WHAT COMMAND...
wait_for() {
    for _ in {1..300}; do
        "${@:2}" 2>/dev/null && return
        sleep 0.1
    done
    echo "$1 did not start:" >&2
    tail "$folder"/*.log >&2
    exit 1
}

node_is_idle() {
    [[ $(sinfo --noheader --format=%t) = idle ]]
}

(umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
# --force lets the socket lie in a folder that other users cannot enter.
munged --foreground --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" \
    --pid-file="$folder/munge.pid" --seed-file="$folder/munge.seed" &>"$folder/munged.log" &
wait_for munged test -S "$folder/munge.socket"
slurmctld -D &>"$folder/slurmctld.log" &
slurmd -D &>"$folder/slurmd.log" &
wait_for Slurm node_is_idle

"$@"
