# shellcheck shell=bash
# Images without a registry.

IMAGES=$CACHE/images
PAUSE_IMAGE=localhost/pause:1
BUSYBOX_IMAGE=localhost/busybox:1
BASE_SUITE=bookworm
BASE_IMAGE=localhost/debian:$BASE_SUITE

# pack_image NAME ROOTFS CONFIG_JSON OUT: a one-layer image archive.
pack_image() {
  local work=$2.image
  mkdir "$work"
  tar -C "$2" -cf "$work/layer.tar" .
  printf '{"architecture":"%s","os":"linux","config":%s,"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
    "$(dpkg --print-architecture)" "$3" "$(sha256sum <"$work/layer.tar" | cut -d' ' -f1)" >"$work/config.json"
  printf '[{"Config":"config.json","RepoTags":["%s"],"Layers":["layer.tar"]}]' "$1" >"$work/manifest.json"
  tar -C "$work" -cf "$4" manifest.json config.json layer.tar
}

# The two images that every node starts with.
make_builtin_images() {
  local work=$STATE/rootfs applet
  mkdir -p "$IMAGES/builtin" "$work"/{pause,busybox/{bin,etc,tmp}}
  cp "$(command -v catatonit)" "$work/pause/pause"
  pack_image "$PAUSE_IMAGE" "$work/pause" '{"Entrypoint":["/pause","-P"],"User":"65535:65535"}' \
    "$IMAGES/builtin/pause.tar"
  cp /bin/busybox "$work/busybox/bin/"
  for applet in $(/bin/busybox --list); do
    [[ $applet == busybox ]] || ln -s busybox "$work/busybox/bin/$applet"
  done
  chmod 1777 "$work/busybox/tmp"
  echo root:x:0:0:root:/:/bin/sh >"$work/busybox/etc/passwd"
  pack_image "$BUSYBOX_IMAGE" "$work/busybox" '{"Cmd":["sh"],"Env":["PATH=/bin"]}' "$IMAGES/builtin/busybox.tar"
  rm -r "$work"
}

# In a mount namespace, because a failed build leaves its mounts behind.
builder() {
  unshare --mount buildah --root "$CACHE/buildah" --runroot "$CACHE/buildah-run" --storage-driver overlay "$@"
}

make_base_image() {
  local rootfs=$CACHE/rootfs container
  apt_install buildah debootstrap
  mkdir -p "$IMAGES"
  ! builder inspect --type image "$BASE_IMAGE" >/dev/null 2>&1 || return 0
  log "making $BASE_IMAGE; the log is $IMAGES/debootstrap.log"
  rm -rf --one-file-system "$rootfs"
  unshare --mount debootstrap --variant=minbase "$BASE_SUITE" "$rootfs" >"$IMAGES/debootstrap.log" 2>&1
  rm -f "$rootfs"/var/cache/apt/archives/*.deb "$rootfs"/var/lib/apt/lists/*_*
  container=$(builder from scratch)
  builder add --quiet "$container" "$rootfs" / >/dev/null
  builder config --env "PATH=/usr/local/sbin:/usr/local/bin:$SYSTEM_PATH" --cmd bash "$container"
  builder commit --quiet --rm "$container" "$BASE_IMAGE" >/dev/null
  rm -rf --one-file-system "$rootfs"
}

# build_image NAME DIR [ARG...]: RUN steps use the host's network and trust what it trusts, so they reach its package
# sources.
build_image() {
  local name=$1 context=$2
  shift 2
  make_base_image
  builder bud --isolation chroot --pull-never --layers --build-arg "BASE=$BASE_IMAGE" \
    --secret "id=ca-certificates,src=${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" \
    --tag "$name" "$@" "$context" >&2
  builder rmi --prune >/dev/null # each new binary leaves a large layer behind
  builder images --quiet "$name"
}

import_images() {
  local name=$1 archive
  for archive in "${@:2}"; do on "$name" ctr -n k8s.io images import - <"$archive" >/dev/null; done
}

# import_layout NODE LAYOUT: sends only the blobs that the node lacks, so a new binary costs one layer.
import_layout() {
  tar -C "$2" -c --exclude-from <(on "$1" ctr -n k8s.io content ls -q | cut -d: -f2) oci-layout index.json blobs |
    import_images "$1" /dev/stdin
}

# The layout lasts as long as the cluster, so a layer is exported once. Committing a container is the one way
# to make buildah write it without compression.
load_image() {
  local layout=$STATE/images/${1//[\/:]/_} dir pid pids=()
  mkdir -p "$layout"
  rm -f "$layout/index.json"
  builder commit --quiet --rm --disable-compression --timestamp 0 "$(builder from --pull-never "$1")" \
    "oci:$layout:$1" >/dev/null
  for dir in "$STATE"/node-*; do
    machine_running "${dir##*/}" || { log "${dir##*/} is off: skipped"; continue; }
    import_layout "${dir##*/}" "$layout" &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid"; done
}
