# shellcheck shell=bash
# A "machine" is one init process with its own PID, mount, network, UTS, IPC and cgroup namespaces.
# When that process dies the kernel takes every process, mount and link of the machine with it, so
# the only things to record are its pid and its cgroup directories.

process_start_time() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | cut -d' ' -f20; }

# Prints the machine's init pid; fails if it is gone. The start time guards against pid reuse.
machine_pid() {
  local pid started
  [[ -f $STATE/$1/pid ]] && read -r pid started <"$STATE/$1/pid" &&
    [[ $(process_start_time "$pid") == "$started" ]] && echo "$pid"
}
machine_running() { machine_pid "$1" >/dev/null; }
machine_gone() { ! machine_running "$1"; }

# Prints "CONTROLLERS PATH" for each mounted cgroup v1 hierarchy that this process is in.
own_cgroups() {
  local controllers path
  while IFS=: read -r _ controllers path; do
    if [[ -n $controllers && -d /sys/fs/cgroup/${controllers#name=} ]]; then echo "$controllers $path"; fi
  done </proc/self/cgroup
}

# The machine's cgroups are children of the caller's, so any limit on the caller holds for the cluster.
make_cgroups() {
  local controllers path dir id
  id=$(cksum <<<"$ROOT" | cut -d' ' -f1)
  while read -r controllers path; do
    dir=/sys/fs/cgroup/${controllers#name=}${path%/}/ferro-$id-$1
    echo "$dir" >>"$STATE/$1/cgroups"
    mkdir -p "$dir"
    if [[ $controllers == cpuset ]]; then
      cat "$dir/../cpuset.cpus" >"$dir/cpuset.cpus"
      cat "$dir/../cpuset.mems" >"$dir/cpuset.mems"
    fi
  done < <(own_cgroups)
}

join_cgroups() {
  local dir
  while read -r dir; do echo "$BASHPID" >"$dir/cgroup.procs"; done <"$STATE/$1/cgroups"
}

remove_cgroup() { [[ ! -d $1 ]] || find "$1" -depth -type d -exec rmdir {} +; }

machine_start() {
  local name=$1 parent pid
  mkdir -p "$STATE/$name/log"
  make_cgroups "$name"
  parent=$(
    (
      join_cgroups "$name"
      cd /
      exec env -i PATH="$SYSTEM_PATH" setsid \
        unshare --fork --kill-child --pid --mount-proc --net --uts --ipc --cgroup catatonit -P
    ) </dev/null >>"$STATE/$name/log/init.log" 2>&1 &
    echo $!
  )
  wait_for 30 "$name to start" pgrep -P "$parent" -x catatonit
  pid=$(pgrep -P "$parent")
  echo "$pid $(process_start_time "$pid")" >"$STATE/$name/pid"
  : >"$STATE/$name/resolv.conf"
  on "$name" sh -ec 'hostname "$1"; ip link set lo up; mount --bind "$2" /etc/resolv.conf
    sysctl -qw net.ipv4.ip_forward=1 net.ipv4.conf.all.send_redirects=0 net.ipv4.conf.default.send_redirects=0' \
    - "$name" "$STATE/$name/resolv.conf"
}

machine_stop() {
  local pid dir
  if pid=$(machine_pid "$1"); then
    kill -KILL "$pid"
    wait_for 60 "$1 to stop" machine_gone "$1"
  fi
  if [[ -f $STATE/$1/cgroups ]]; then
    while read -r dir; do wait_for 30 "$dir to empty" remove_cgroup "$dir"; done <"$STATE/$1/cgroups"
  fi
  rm -f "$STATE/$1/pid" "$STATE/$1/cgroups"
}

# on MACHINE CMD...: run a command there, with none of the caller's environment (proxies above all).
on() (
  name=$1
  shift
  pid=$(machine_pid "$name") || die "$name is not running"
  join_cgroups "$name"
  exec env -i PATH="$TOOLS:$SYSTEM_PATH" nsenter -t "$pid" -p -m -n -u -i -C "$@"
)

# daemon MACHINE CMD...: start a command there in the background, logging to log/CMD.log.
daemon() { on "$1" setsid -f "${@:2}" </dev/null >>"$STATE/$1/log/$2.log" 2>&1; }
