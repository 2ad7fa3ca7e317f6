"""cluster.yaml against Ray's schema and its AWS provider, with moto standing in for AWS inside this process."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

from study import aws

ROOT = Path(__file__).parents[2]


@pytest.fixture
def ec2(tmp_path, monkeypatch):
    common = {"description": "", "owner_id": "137112412989", "owner_alias": "amazon", "public": True}
    common |= {"architecture": "x86_64", "state": "available", "root_device_name": "/dev/sda1"}
    images = [
        common | {"ami_id": f"ami-{day}", "name": aws.IMAGE.replace("*", day), "creation_date": f"2026-12-{day[-2:]}"}
        for day in ("20261201", "20261220", "20261210")
    ]
    (tmp_path / "images.json").write_text(json.dumps(images))
    monkeypatch.setenv("MOTO_AMIS_PATH", str(tmp_path / "images.json"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("HOME", str(tmp_path))  # Ray saves an SSH key there
    import boto3
    import moto

    with moto.mock_aws(config={"iam": {"load_aws_managed_policies": True}}):
        yield boto3.client("ec2", region_name="us-west-2")


def test_the_image_has_the_ray_and_python_of_the_constraints():
    from ray.autoscaler._private.util import prepare_config, validate_config

    cluster, constraints = yaml.safe_load((ROOT / "cluster.yaml").read_bytes()), (ROOT / "constraints.txt").read_text()
    validate_config(prepare_config(cluster))
    [ray], [python] = re.findall(r"^ray==(.*)", constraints, re.MULTILINE), re.findall(r"Python 3\.(\d+)", constraints)
    assert cluster["docker"]["image"] == f"rayproject/ray:{ray}-py3{python}-cpu"


def test_ray_up_hashes_only_the_project_and_runs_lie_on_the_machines_own_disk():
    from ray.autoscaler._private.docker import docker_start_cmds

    cluster = yaml.safe_load((ROOT / "cluster.yaml").read_bytes())
    assert all((ROOT / path).exists() and ROOT / path != ROOT for path in cluster["file_mounts"].values())
    docker = cluster["docker"]
    command = docker_start_cmds(
        "ubuntu", "image", cluster["file_mounts"], "ray", docker["run_options"], "a", "/home/ray", "docker"
    )
    mounts = {inside: outside for outside, inside in re.findall(r"(?:-v|--volume) (\S+):(\S+)", command)}
    [holder] = (inside for inside in mounts if Path("/home/ray/plausibility-study/runs").is_relative_to(inside))
    assert mounts[holder] == "/home/ubuntu/plausibility-study"
    assert cluster["available_node_types"]["gpu"]["docker"] == {"worker_run_options": ["--gpus all"]}


def test_rays_provider_launches_it_with_ssh_for_one_address_and_leaves_nothing(ec2, tmp_path, monkeypatch):
    from ray.autoscaler._private.aws.node_provider import AWSNodeProvider
    from ray.autoscaler._private.util import prepare_config

    monkeypatch.setattr("time.sleep", lambda seconds: None)  # Ray waits for IAM to catch up
    path = Path(shutil.copy(ROOT / "cluster.yaml", tmp_path))
    aws.prepare(path, "198.51.100.1")
    filled = path.read_text()
    aws.prepare(path, "203.0.113.7")  # the user has moved
    assert path.read_text() == filled
    cluster = AWSNodeProvider.bootstrap_config(prepare_config(yaml.safe_load(path.read_bytes())))
    provider = AWSNodeProvider(cluster["provider"], cluster["cluster_name"])
    for name, kind in cluster["available_node_types"].items():
        provider.create_node(kind["node_config"], {"ray-user-node-type": name}, 1)

    head, gpu, other = (found["Instances"][0] for found in ec2.describe_instances()["Reservations"])
    assert (head.get("InstanceLifecycle"), gpu["InstanceLifecycle"], other["InstanceLifecycle"]) == (
        None,
        "spot",
        "spot",
    )
    assert head["ImageId"] == gpu["ImageId"] == "ami-20261220"
    rules = [rule for group in ec2.describe_security_groups()["SecurityGroups"] for rule in group["IpPermissions"]]
    assert [(rule["ToPort"], own["CidrIp"]) for rule in rules for own in rule["IpRanges"]] == [(22, "203.0.113.7/32")]

    provider.terminate_nodes(provider.non_terminated_nodes({}))
    assert {found["Instances"][0]["State"]["Name"] for found in ec2.describe_instances()["Reservations"]} == {
        "terminated"
    }
    assert not ec2.describe_volumes()["Volumes"]


@pytest.mark.parametrize("address", ["0.0.0.0/0", "my laptop"])
def test_an_address_that_is_not_one_users_is_refused(address):
    with pytest.raises(ValueError, match=address):
        aws.prepare(ROOT / "cluster.yaml", address)


@pytest.mark.parametrize(("granted", "said"), [(0, None), (8, "Only 2 of 4 workers"), (16, "")])
def test_the_quota_is_checked_before_anything_is_made(ec2, tmp_path, monkeypatch, capsys, granted, said):
    quotas = {("ec2", "L-3819A6DF"): {"Value": granted}}
    backend = "moto.servicequotas.models.ServiceQuotasBackend.get_service_quota"
    monkeypatch.setattr(backend, lambda _, service_code, quota_code: quotas[service_code, quota_code])
    path = Path(shutil.copy(ROOT / "cluster.yaml", tmp_path))
    if said is None:
        with pytest.raises(ValueError, match="is 0, so no worker could start; ask for 16"):
            aws.prepare(path, "203.0.113.7")
        assert "sg-unset" in path.read_text()
    else:
        aws.prepare(path, "203.0.113.7")
        assert capsys.readouterr().out[:19] == said
