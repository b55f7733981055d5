# shellcheck shell=bash
# The "control" machine: the bridge that joins the nodes, the control plane and the cluster's DNS.

PKI=$STATE/pki

new_key() { openssl ecparam -name prime256v1 -genkey -noout -out "$PKI/$1.key"; }

# issue NAME SUBJECT [ALT_NAMES]: a key, a certificate and a kubeconfig that uses them.
issue() {
  new_key "$1"
  openssl req -x509 -new -key "$PKI/$1.key" -subj "$2" -days 365 -CA "$PKI/ca.crt" -CAkey "$PKI/ca.key" \
    -addext basicConstraints=critical,CA:FALSE -addext keyUsage=critical,digitalSignature \
    -addext extendedKeyUsage=serverAuth,clientAuth ${3:+-addext "subjectAltName=$3"} -out "$PKI/$1.crt"
  kubeconfig "$1" "$CONTROL_IP:6443" >"$PKI/$1.kubeconfig"
}

kubeconfig() {
  cat <<YAML
apiVersion: v1
kind: Config
current-context: ferro
contexts: [{name: ferro, context: {cluster: ferro, user: $1}}]
clusters:
  - name: ferro
    cluster:
      server: https://$2
      certificate-authority-data: $(base64 -w0 "$PKI/ca.crt")
users:
  - name: $1
    user:
      client-certificate-data: $(base64 -w0 "$PKI/$1.crt")
      client-key-data: $(base64 -w0 "$PKI/$1.key")
YAML
}

make_pki() {
  mkdir "$PKI"
  new_key ca
  openssl req -x509 -new -key "$PKI/ca.key" -subj /CN=ferro-ca -days 365 \
    -addext keyUsage=critical,keyCertSign -out "$PKI/ca.crt"
  openssl genrsa -out "$PKI/service-accounts.key" 2048
  issue apiserver /O=system:masters/CN=kube-apiserver \
    "IP:127.0.0.1,IP:$CONTROL_IP,IP:$API_SERVICE_IP$(printf ,DNS:%s kubernetes{,.default{,.svc{,.cluster.local}}})"
  issue admin /O=system:masters/CN=admin
  issue controller-manager /CN=system:kube-controller-manager
  issue scheduler /CN=system:kube-scheduler
  issue kube-proxy /CN=system:kube-proxy
  (umask 077 && kubeconfig admin "127.0.0.1:$API_PORT" >"$STATE/admin.kubeconfig")
}

# The host gets no link or route into the cluster. Its one way in is a loopback port relayed to the API
# server over a Unix socket. Both halves live in the control machine's PID namespace and die with it.
start_api_relay() {
  daemon control socat "UNIX-LISTEN:$STATE/api.sock,fork,backlog=128" TCP:127.0.0.1:6443,nodelay
  env -i PATH="$SYSTEM_PATH" nsenter -t "$(machine_pid control)" -p -m setsid -f \
    socat "TCP-LISTEN:$API_PORT,bind=127.0.0.1,reuseaddr,fork,nodelay,backlog=128" "UNIX-CONNECT:$STATE/api.sock" \
    </dev/null >>"$STATE/control/log/socat.log" 2>&1
}

control_start() {
  make_pki
  machine_start control
  # A fixed MAC address, or the bridge's would change as nodes come and go.
  on control ip -batch - <<IP
link add br0 address 02:00:00:00:00:01 type bridge
addr add $CONTROL_IP/24 dev br0
link set br0 up
IP
  daemon control etcd --data-dir "$STATE/control/etcd" --unsafe-no-fsync \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
    --listen-peer-urls http://127.0.0.1:2380
  # Aggregator routing makes the API server call webhooks at their pods' addresses: there is no kube-proxy here.
  # WatchList needs etcd 3.4.31 or later; with an older one it breaks watches that give no resourceVersion.
  daemon control kube-apiserver --etcd-servers http://127.0.0.1:2379 --feature-gates WatchList=false \
    --advertise-address "$CONTROL_IP" --service-cluster-ip-range "$SERVICE_CIDR" \
    --tls-cert-file "$PKI/apiserver.crt" --tls-private-key-file "$PKI/apiserver.key" \
    --client-ca-file "$PKI/ca.crt" --authorization-mode Node,RBAC \
    --enable-admission-plugins NodeRestriction --allow-privileged --enable-aggregator-routing \
    --service-account-issuer https://kubernetes.default.svc.cluster.local \
    --service-account-key-file "$PKI/service-accounts.key" \
    --service-account-signing-key-file "$PKI/service-accounts.key" \
    --kubelet-client-certificate "$PKI/apiserver.crt" --kubelet-client-key "$PKI/apiserver.key" \
    --kubelet-certificate-authority "$PKI/ca.crt" --kubelet-preferred-address-types InternalIP
  start_api_relay
  wait_for 180 "the API server" kube get --raw /readyz --request-timeout 5s

  daemon control kube-controller-manager --kubeconfig "$PKI/controller-manager.kubeconfig" \
    --leader-elect=false --secure-port 0 --use-service-account-credentials --root-ca-file "$PKI/ca.crt" \
    --service-account-private-key-file "$PKI/service-accounts.key" \
    --node-monitor-grace-period "$NODE_GRACE" --flex-volume-plugin-dir "$STATE/control/volume-plugins"
  daemon control kube-scheduler --kubeconfig "$PKI/scheduler.kubeconfig" --leader-elect=false --secure-port 0

  # No forwarding: a name outside the cluster does not exist.
  cat >"$STATE/control/Corefile" <<COREFILE
cluster.local in-addr.arpa {
  bind $CONTROL_IP
  errors
  kubernetes cluster.local in-addr.arpa {
    kubeconfig $PKI/admin.kubeconfig
    pods insecure
  }
}
. {
  bind $CONTROL_IP
  template ANY ANY {
    rcode NXDOMAIN
  }
}
COREFILE
  daemon control coredns -conf "$STATE/control/Corefile"
}

nodes_untainted() { [[ -z $(kube get nodes -o 'jsonpath={.items[*].spec.taints}') ]]; }

control_wait() {
  wait_for 120 "the default service account" kube get serviceaccount/default configmap/kube-root-ca.crt
  wait_for 120 "the nodes to be schedulable" nodes_untainted
  wait_for 60 "cluster DNS" on control busybox nslookup -type=a kubernetes.default.svc.cluster.local "$CONTROL_IP"
}
