"""Fill in what cluster.yaml needs from your AWS account: a security group and a machine image.

It checks your quota too, and starts nothing.
"""

import argparse
import ipaddress
import re
import sys
from pathlib import Path
from typing import Any

import yaml

from trainables.shared.errors import InputError

# Ray's default image has a driver too old for our torch.
IMAGE = "Deep Learning Base OSS Nvidia Driver GPU AMI (Ubuntu 22.04) *"
QUOTA_NAME, QUOTA_CODE = "All G and VT Spot Instance Requests", "L-3819A6DF"  # in vCPUs


def prepare(path: Path, address: str) -> None:
    """Writes the ids of a machine image and a security group into the cluster's file."""
    import boto3

    try:
        network = ipaddress.IPv4Network(address, strict=False)
    except ValueError as error:
        raise InputError(f"{address} is no IPv4 address or network: {error}") from error
    if network.prefixlen < 16:
        raise InputError(f"{network} would open SSH to too many; give your own address")
    text = path.read_text()
    cluster = yaml.safe_load(text)
    _check_quota(boto3.client("service-quotas", region_name=cluster["provider"]["region"]), cluster)
    ec2 = boto3.client("ec2", region_name=cluster["provider"]["region"])
    image, group = _newest_image(ec2), _security_group(ec2, cluster["cluster_name"], str(network))
    # An image that is set stays: with another, `ray up` would replace a running head, and its results.
    path.write_text(re.sub(r"\bsg-\w+", group, text.replace("ami-unset", image)))


def _check_quota(quotas: Any, cluster: dict[str, Any]) -> None:
    """Refuses an account that may start no worker. A new one has a quota of zero, and a study would wait in vain."""
    from botocore.exceptions import ClientError

    workers = (kind for kind in cluster["available_node_types"].values() if _counts_against_quota(kind["node_config"]))
    cores = max((kind["resources"]["CPU"] for kind in workers), default=0)
    needed, name = cores * cluster["max_workers"], f'the quota "{QUOTA_NAME}" in {cluster["provider"]["region"]}'
    try:
        granted = quotas.get_service_quota(ServiceCode="ec2", QuotaCode=QUOTA_CODE)["Quota"]["Value"]
    except ClientError as error:
        print(f"Could not read {name} ({error.response['Error']['Code']}). See that it is {needed} or more.")
        return
    if granted < cores:
        raise InputError(f"{name} is {granted:g}, so no worker could start; ask for {needed} under Service Quotas")
    if granted < needed:
        print(f"Only {granted // cores:g} of {cluster['max_workers']} workers can start, since {name} is {granted:g}.")


def _counts_against_quota(node: dict[str, Any]) -> bool:
    return (
        str(node["InstanceType"]).startswith("g") and node.get("InstanceMarketOptions", {}).get("MarketType") == "spot"
    )


def _newest_image(ec2: Any) -> str:
    images = ec2.describe_images(Owners=["amazon"], Filters=[{"Name": "name", "Values": [IMAGE]}])["Images"]
    if not images:
        raise InputError(f"this region has no image called {IMAGE}")
    return str(max(images, key=lambda image: image["CreationDate"])["ImageId"])


def _security_group(ec2: Any, name: str, network: str) -> str:
    """A group that allows SSH from one network, and anything between the nodes. Ray's own opens SSH to the world."""
    found = ec2.describe_security_groups(Filters=[{"Name": "group-name", "Values": [name]}])["SecurityGroups"]
    group = found[0] if found else ec2.create_security_group(GroupName=name, Description="A Ray cluster")
    rules: list[dict[str, Any]] = [
        {"IpProtocol": "tcp", "FromPort": 22, "ToPort": 22, "IpRanges": [{"CidrIp": network}]}
    ]
    # The group stays the same when the user's address changes, so a running cluster can be reached again.
    earlier = [rule for rule in group.get("IpPermissions", []) if rule.get("ToPort") == 22]
    if earlier:
        ec2.revoke_security_group_ingress(GroupId=group["GroupId"], IpPermissions=earlier)
    if not any(rule["IpProtocol"] == "-1" for rule in group.get("IpPermissions", [])):
        rules.append({"IpProtocol": "-1", "UserIdGroupPairs": [{"GroupId": group["GroupId"]}]})
    ec2.authorize_security_group_ingress(GroupId=group["GroupId"], IpPermissions=rules)
    return str(group["GroupId"])


def main() -> int:
    parser = argparse.ArgumentParser("python -m study.aws", description=__doc__)
    parser.add_argument("address", help="your public IPv4 address or network, the only one that may use SSH")
    parser.add_argument("file", nargs="?", type=Path, default=Path("cluster.yaml"))
    args = parser.parse_args()
    try:
        from botocore.exceptions import BotoCoreError, ClientError
    except ImportError:
        parser.error("this needs boto3: pip install boto3")
    try:
        prepare(args.file, args.address)
    except (InputError, OSError, UnicodeError, yaml.YAMLError, BotoCoreError, ClientError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(f"{args.file} is filled in, and only {args.address} may use SSH. Next: ray up {args.file}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
