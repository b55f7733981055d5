# shellcheck shell=bash
# What the cluster needs from Debian (system-wide) and from conda-forge (in the cache).

KUBERNETES_VERSION=1.34.3

apt_install() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  log "installing ${missing[*]}"
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_missing() {
  apt_install containerd runc containernetworking-plugins nftables iproute2 socat catatonit \
    busybox-static openssl procps e2fsprogs
  local specs=(kubernetes-{server,node,client}"=$KUBERNETES_VERSION" kubernetes-helm=4 etcd=3 coredns)
  local stamp=$CACHE/tools/.installed
  [[ $(cat "$stamp" 2>/dev/null) != "${specs[*]}" ]] || return 0
  command -v micromamba >/dev/null || die "micromamba is needed to install Kubernetes from conda-forge"
  log "installing ${specs[*]}"
  mkdir -p "$CACHE"
  rm -rf "$CACHE/tools"
  micromamba create -q -y -p "$CACHE/tools" -c conda-forge "${specs[@]}" >&2
  echo "${specs[*]}" >"$stamp"
}
