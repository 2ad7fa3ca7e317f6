# A GPU cluster on AWS. It passes Ray's validation, and has not yet run on AWS. docs/cluster.md has the steps.
cluster_name: plausibility-study
max_workers: 4
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false  # stopped nodes are still billed for their disks
  security_group:
    GroupName: plausibility-study
    IpPermissions:
      - IpProtocol: tcp
        FromPort: 22
        ToPort: 22
        IpRanges:
          - CidrIp: 192.0.2.1/32  # Put your own address here. This one is a placeholder that admits nobody.

auth:
  ssh_user: ubuntu

docker:
  image: rayproject/ray:2.61.0-py311-gpu
  container_name: ray

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # it runs no fits, but each running trial takes about 1 GB of its memory
    node_config:
      InstanceType: m6i.xlarge
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200, VolumeType: gp3}
  gpu:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 4, GPU: 1}
    node_config:
      InstanceType: g5.xlarge
      InstanceMarketOptions: {MarketType: spot}
      BlockDeviceMappings: *disk

file_mounts:
  ~/plausibility-study: .
rsync_exclude: [.git, .venv, runs]
rsync_filter: [.gitignore]

setup_commands:
  - cd ~/plausibility-study && pip install --constraint constraints.txt --editable .

head_start_ray_commands:
  - ray stop
  - ray start --head --port=6379 --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
