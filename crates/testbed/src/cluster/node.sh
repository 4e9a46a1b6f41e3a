#!/bin/sh
# The first process of the node's own pid and mount namespaces. $1 is the kubelet.
set -eu

# Both daemons write to fixed places, which must not be the machine's.
mount --make-rshared /
for folder in /run /var/lib /var/log; do
  mount -t tmpfs node "$folder"
done

# The kubelet overwrites these kernel settings, so it is given copies.
for setting in kernel/panic kernel/panic_on_oops vm/overcommit_memory vm/panic_on_oom; do
  copy=$(mktemp -p /run)
  cat "/proc/sys/$setting" >"$copy"
  mount --bind "$copy" "/proc/sys/$setting"
done

# With a network of its own, containerd reaches no registry and leaves no bridge behind.
unshare --net sh -c 'ip link set lo up && exec containerd --config containerd.toml' &
containerd=$!
until ctr --address containerd.sock --namespace k8s.io images import image.tar; do
  kill -0 "$containerd"
  sleep 0.2
done

"$1" --config kubelet.json --kubeconfig admin.kubeconfig --hostname-override localhost \
  --root-dir "$PWD/kubelet" --cert-dir "$PWD/kubelet-certificates"
