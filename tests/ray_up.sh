#!/usr/bin/env bash
# Runs the real `ray up` on a head and two workers, runs the sample study on them, cuts one worker off, and fetches
# the report. Then it joins two of them by the lines in docs/cluster.md, and runs one fit there.
# Each node has its own network, processes, home and /tmp, and nothing can reach beyond them.
# Needs root, sshd, rsync, tmux and ip, and the project's `python` and `ray` on the PATH, from outside /tmp.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
NODES=(head worker1 worker2)
BACKBONE=cross-encoder/ms-marco-MiniLM-L6-v2
SAMPLE="python -m study.search --config sample recipe.backbone=$BACKBONE untrained=false"

if [[ ${1:-} != inside ]]; then
    for tool in sshd rsync tmux ip ray; do command -v $tool >/dev/null || { echo "$0 needs $tool" >&2; exit 2; }; done
    work=$(mktemp -d /var/tmp/ray-up.XXXXXX)
    # Only the head has the backbone, as if it had downloaded it.
    mkdir -p "$work"/head/home
    HF_HUB_CACHE=$work/head/home/.cache/huggingface/hub PYTHONPATH=$project python -c \
        "from trainables import Scorer; Scorer('$BACKBONE', max_length=8)"
    unshare --net --mount --pid --fork --mount-proc --kill-child bash "$0" inside "$work" ||
        { echo "Failed. The nodes' files are in $work" >&2; exit 1; }
    rm -rf "$work"
    exit
fi

work=$2
export HOME=$work/laptop TMPDIR=$work/laptop RAY_UP_enable_autoscaler_v2=0 RAY_USAGE_STATS_ENABLED=0
unset RAY_ADDRESS
mkdir -p "$HOME" && rsync -a --exclude .git --filter ':- .gitignore' "$project/" "$HOME/project" && cd "$HOME/project"
mkdir runs .venv && touch runs/private .venv/private
ssh-keygen -q -t ed25519 -N '' -f "$work/key"
ip link set lo up && ip link add switch type bridge && ip address add 10.77.0.1/24 dev switch && ip link set switch up

start_node() {
    local name=$1 address=$2 home=$work/$1/home
    mkdir -p "$home" "$work/$name/tmp"
    # It stands for the image: the libraries are there, and the project is not.
    python -m venv --without-pip "$home/venv"
    python -c 'import site; print(site.getsitepackages()[0])' >"$(echo "$home"/venv/lib/*/site-packages)/image.pth"
    for tool in ray pip; do sed "1s|.*|#!$home/venv/bin/python|" "$(command -v $tool)" >"$home/venv/bin/$tool"; done
    chmod +x "$home"/venv/bin/{ray,pip}
    echo "export PATH=$home/venv/bin:\$PATH HF_HUB_OFFLINE=1 PIP_NO_INDEX=1 PIP_NO_BUILD_ISOLATION=0" >"$home/.bashrc"
    echo "export RAY_USAGE_STATS_ENABLED=0" >>"$home/.bashrc"
    mkdir "$home/.ssh" && cp "$work/key" "$home/.ssh/id_ed25519" && echo "StrictHostKeyChecking no" >"$home/.ssh/config"
    echo ". ~/.bashrc" >"$home/.bash_profile"
    sed "s|^root:.*|root:x:0:0::$home:/bin/bash|" /etc/passwd >"$work/$name/passwd"
    unshare --net --mount --pid --fork --mount-proc bash -c '
        mount --bind "$0/passwd" /etc/passwd && mount --bind "$0/tmp" /tmp && mount -t tmpfs none /run
        for other in "$0"/../*/; do [[ $other -ef $0 ]] || mount -t tmpfs none "$other"; done
        mkdir /run/sshd && touch "$0/ready"
        until ip link set eth0 up 2>/dev/null; do sleep 0.1; done
        ip link set lo up && ip address add "$1/24" dev eth0 && ip route add default via 10.77.0.1
        "$(command -v sshd)" -f /dev/null -h "$0/../key" -o "AuthorizedKeysFile $0/../key.pub" -o StrictModes=no -o UsePAM=yes \
            -o "Subsystem sftp internal-sftp"
        sleep infinity' "$work/$name" "$address" &
    local node=$!
    until [[ -e $work/$name/ready ]]; do sleep 0.1; done
    ip link add "$name" type veth peer name eth0 netns $node && ip link set "$name" master switch up
}
for number in 0 1 2; do start_node "${NODES[number]}" 10.77.0.1$number; done

# cluster.yaml with these machines in place of AWS and Docker, and their resources as flags.
python - "$work/key" <<'PYTHON'
import sys, yaml
cluster = yaml.safe_load(open("cluster.yaml"))
for key in ("docker", "available_node_types", "head_node_type"):
    del cluster[key]
cluster["provider"] = {"type": "local", "head_ip": "10.77.0.10", "worker_ips": ["10.77.0.11", "10.77.0.12"]}
cluster |= {"max_workers": 2, "auth": {"ssh_user": "root", "ssh_private_key": sys.argv[1]}}
for role, cpus in (("head", 0), ("worker", 1)):
    cluster[f"{role}_start_ray_commands"][-1] += f" --num-cpus={cpus} --object-store-memory=500000000"
yaml.safe_dump(cluster, open("cluster.yaml", "w"))
PYTHON

await() {
    for _ in $(seq 900); do "$@" &>/dev/null && return; sleep 1; done
    echo "Gave up waiting for: $*" >&2 && exit 1
}
head=$work/head/home/plausibility-study
fit_runs_on() { grep -qs "$1" "$work"/head/tmp/study*/progress/*.json; }
node_id() { grep -ohPm1 'Raylet of id, \K\w+' "$work/$1"/tmp/ray/session_2*/logs/raylet.out; }

ray up -y cluster.yaml
ray exec cluster.yaml --tmux "cd plausibility-study && $SAMPLE recipe.epochs=4 2>&1 | tee -a study.log"
await node_id worker2
await fit_runs_on "$(node_id worker2)"
ip link set worker2 down
echo "Cut off worker2 in the middle of a fit."
await grep -E '^(Report|error):' "$head/study.log"
cat "$head/study.log"
ray rsync-down cluster.yaml '~/plausibility-study/runs/' runs/
ray down -y cluster.yaml

on() { ssh -i "$work/key" -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null "root@$1" "set -e; $2" </dev/null; }
documented() { awk -v start="# On $1" '/^```|^$/ {found = 0} index($0, start) == 1 {found = 1} found' docs/cluster.md; }
for address in 10.77.0.10 10.77.0.11; do on $address 'ray stop --force; rm -rf ~/.ray ~/ray_bootstrap_*'; done
on 10.77.0.10 "$(documented 'the head')"
on 10.77.0.11 "$(documented 'each other' | sed 's/HEAD/10.77.0.10/')"
on 10.77.0.10 "$SAMPLE losses=margin search.trials=0 final.seeds=1 recipe.epochs=1" | tee "$work/own.log"
grep -q "the cluster's CPUs" "$work/own.log"
on 10.77.0.10 'python -c "import ray; ray.init(\"auto\"); assert len(ray.nodes()) == 2"'

[[ ! -e $head/runs/private && ! -e $head/.venv && ! -e $work/worker1/home/plausibility-study/runs ]]
python - <<'PYTHON'
import analysis
results = analysis.load("runs/sample")
assert results.manifest["finished"] and len(results.models) == 2
assert results.fits["phase"].value_counts().to_dict() == {"search": 8, "final": 6, "average": 2}
assert not results.fits["failed"].any()
assert "Verdict" in (results.folder / "report.html").read_text()
print("Passed: all 14 fits, two models and the report came back.")
PYTHON
