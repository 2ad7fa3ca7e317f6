"""The real `ray up` and autoscaler v2 with our own cluster.yaml, on a mock of AWS that has no capacity for g5.

A study brings up a worker from none, and finishes. The CPU passes for its GPU. `make test-ray-up` runs this in
namespaces of its own, in which every address is this machine's, and nothing else can be reached.
"""

import json
import logging
import os
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
STUDY = (
    "--data train.xml --out study recipe.backbone=model losses=margin,ranknet,pointwise search.trials=0 final.seeds=1 "
    "workers.wait_minutes=5"
)


def run(*words):
    subprocess.run(words, check=True, stdin=subprocess.DEVNULL, timeout=900)


def close_off():
    assert (os.getpid(), [name for _, name in socket.if_nameindex()]) == (1, ["lo"]), "run it by make test-ray-up"
    run("ip", "link", "set", "lo", "up")
    run("ip", "route", "add", "local", "0.0.0.0/0", "dev", "lo")
    run("mount", "-t", "tmpfs", "none", "/tmp")


def prepare(work):
    """Sets up the stand-ins, and the environment that this machine and all nodes have."""
    from study.aws import IMAGE
    from tests.harness import PRETENDED_GPU

    (work / "bin").mkdir()
    for name in ("ssh", "rsync", "docker", "pip", "chown", "ray"):
        (work / "bin" / name).write_text(f"#!{sys.executable}\n{Path(__file__).with_name('stand_in.py').read_text()}")
        (work / "bin" / name).chmod(0o755)
    (work / "sitecustomize.py").write_text(PRETENDED_GPU)
    image = {"ami_id": "ami-1", "name": IMAGE.replace("*", "1"), "description": "", "owner_id": "137112412989"}
    image |= {"owner_alias": "amazon", "public": True, "state": "available", "root_device_name": "/dev/sda1"}
    (work / "images.json").write_text(json.dumps([image]))
    shared = {
        "PATH": f"{work / 'bin'}:{os.environ['PATH']}",
        "PYTHONPATH": f"{work}:{ROOT}",
        "STAND_IN_WORK": str(work),
        "AWS_ENDPOINT_URL": "http://127.0.0.1:5000",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
        "HF_HUB_OFFLINE": "1",
    }
    (work / "profile").write_text("".join(f"export {name}={shlex.quote(value)}\n" for name, value in shared.items()))
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name.startswith(("AWS_", "RAY_"))]:
        del os.environ[name]
    os.environ |= shared | {"HOME": str(work), "MOTO_AMIS_PATH": str(work / "images.json")}
    os.environ["MOTO_IAM_LOAD_MANAGED_POLICIES"] = "true"


def start_aws():
    """Returns the types that were asked for in vain."""
    from moto.ec2.exceptions import EC2ClientError
    from moto.ec2.models import EC2Backend
    from moto.server import ThreadedMotoServer

    launch, refused = EC2Backend.run_instances, []

    def without_g5(backend, *arguments, **options):
        if options["instance_type"].startswith("g5"):
            refused.append(options["instance_type"])
            raise EC2ClientError("InsufficientInstanceCapacity", "There is no Spot capacity available.")
        return launch(backend, *arguments, **options)

    EC2Backend.run_instances = without_g5
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    ThreadedMotoServer("127.0.0.1", 5000, verbose=False).start()
    return refused


def instances():
    import boto3

    found = boto3.client("ec2", region_name="us-west-2").describe_instances()["Reservations"]
    return {each["InstanceType"]: each for reservation in found for each in reservation["Instances"]}


def main(work):
    import analysis
    from tests.tiny import save_backbone, toy_problems, write_xml

    close_off()
    prepare(work)
    refused, cluster = start_aws(), shutil.copy(ROOT / "cluster.yaml", work)
    run(sys.executable, "-m", "study.aws", "203.0.113.7", cluster)
    run("ray", "up", "-y", "--no-config-cache", cluster)
    assert list(instances()) == ["r6i.xlarge"]

    project = work / "nodes" / instances()["r6i.xlarge"]["PublicIpAddress"] / "plausibility-study"
    (project / "inputs").mkdir()
    save_backbone("bert", project / "inputs" / "model")
    write_xml(project / "inputs" / "train.xml", toy_problems(40))
    run("ray", "exec", cluster, f"cd plausibility-study/inputs && python -m study.search {STUDY}")
    results = analysis.load(project / "inputs" / "study")
    assert (results.info.finished, len(results.models), results.info.preset) == (True, 3, "large")
    assert (set(refused), instances()["g6.xlarge"]["InstanceLifecycle"]) == ({"g5.xlarge"}, "spot")
    assert "--gpus all" in (work / "nodes" / instances()["g6.xlarge"]["PrivateIpAddress"] / "container").read_text()

    run("ray", "down", "-y", cluster)
    assert {each["State"]["Name"] for each in instances().values()} == {"terminated"}
    print("Passed: without capacity for the first type, the study brought up the second, and finished.")


if __name__ == "__main__":
    folder = Path(tempfile.mkdtemp(prefix="ray-up.", dir="/var/tmp"))
    try:
        main(folder)
    except BaseException:
        shutil.copytree("/tmp/ray/session_latest/logs", folder / "logs")
        print(f"Failed. The nodes' files are in {folder}", file=sys.stderr)
        raise
    shutil.rmtree(folder, ignore_errors=True)
