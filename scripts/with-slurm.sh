#!/usr/bin/env bash
# Runs a command with a private single-node Slurm cluster, for the tests. The daemons run in new
# network and PID namespaces, with a separate key and state directory. They are unreachable from the
# host, do not interact with its Slurm or munge, and exit with the command.
# The exit status is 77 if the cluster cannot be started on this machine.
set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin

skip() {
  echo "$1" >&2
  exit 77
}

if [ "${1:-}" != --inside ]; then
  for program in munged mungekey slurmctld slurmd sbatch ip unshare; do
    command -v $program >/dev/null || skip "$program not found: install slurm-wlm, munge and iproute2"
  done
  [ "$(id -u)" = 0 ] || skip "slurmd needs root"
  unshare_command=(unshare --net --uts --pid --fork --kill-child --mount-proc)
  "${unshare_command[@]}" true || skip "this machine does not allow unshare to create namespaces"
  state_directory=$(mktemp -d)
  trap 'rm -rf "$state_directory"' EXIT
  "${unshare_command[@]}" "$0" --inside "$state_directory" "$@"
  exit
fi

state_directory=$2
shift 2
for name in $(compgen -e | grep -E '^(SLURM|SBATCH|SQUEUE)_'); do unset "$name"; done
export SLURM_CONF=$state_directory/slurm.conf
hostname localhost
ip link set lo up
# getaddrinfo treats IPv4 as unconfigured if 127.0.0.1 is the only address.
ip address add 127.0.0.2/8 dev lo
cat >"$SLURM_CONF" <<EOF
ClusterName=kbench
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$state_directory/munge.socket
StateSaveLocation=$state_directory/controller
SlurmdSpoolDir=$state_directory/node
SlurmctldPidFile=$state_directory/slurmctld.pid
SlurmdPidFile=$state_directory/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=3
PartitionName=all Nodes=ALL Default=YES
EOF
mkdir "$state_directory/controller" "$state_directory/node"
chmod 755 "$state_directory"
mungekey --keyfile "$state_directory/munge.key"
munged --force --socket "$state_directory/munge.socket" --key-file "$state_directory/munge.key" \
  --pid-file "$state_directory/munge.pid" --log-file "$state_directory/munge.log" --seed-file "$state_directory/munge.seed"
slurmctld -D >"$state_directory/slurmctld.log" 2>&1 &
slurmd -D >"$state_directory/slurmd.log" 2>&1 &
until [ "$(sinfo --noheader --format %T 2>/dev/null)" = idle ]; do
  if [ $SECONDS -gt 60 ]; then tail "$state_directory"/*.log >&2 && exit 3; fi
  sleep 0.2
done
"$@"
