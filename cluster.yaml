# A GPU cluster on AWS. First run `python -m study.aws YOUR_ADDRESS`, which fills in the security group and the image.
# docs/cluster.md has the steps, and says what has been tested: AWS itself has not.
cluster_name: plausibility-study
max_workers: 4
upscaling_speed: 4
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false  # stopped nodes are still billed for their disks

auth:
  ssh_user: ubuntu

docker:
  image: rayproject/ray:2.61.0-py311-cpu  # torch brings its own CUDA
  container_name: ray
  # This keeps runs/ on the machine's disk. The container and the file_mounts do not outlast a reboot.
  run_options: [--volume /home/ubuntu/plausibility-study:/home/ray/plausibility-study]
initialization_commands:
  - mkdir -p ~/plausibility-study  # or Docker would make it, for root alone

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # It runs no fits, but each running trial takes about 1 GB of its memory.
    max_workers: 0
    node_config:
      InstanceType: r6i.xlarge  # 32 GB
      ImageId: &image ami-unset
      # Given none, Ray would make a group with SSH open to the world, whatever provider.security_group says.
      SecurityGroupIds: &groups [sg-unset]
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 200, VolumeType: gp3, DeleteOnTermination: true}
  # Ray asks again for a type that has no capacity, and turns to another only when the first has its max_workers.
  # So each type has half of them, and a study that cannot get one still gets the other.
  gpu: &gpu
    resources: {CPU: 4, GPU: 1}
    docker:
      worker_run_options: [--gpus all]
    min_workers: 0
    max_workers: 2
    node_config: &spot
      InstanceType: g5.xlarge  # one A10G with 24 GB
      InstanceMarketOptions: {MarketType: spot}
      ImageId: *image
      SecurityGroupIds: *groups
      BlockDeviceMappings: *disk
  other-gpu:
    <<: *gpu
    max_workers: 2
    node_config:
      <<: *spot
      InstanceType: g6.xlarge  # one L4 with 24 GB, at a lower list price

# Not the whole checkout: Ray reads every file of a mount to hash it, even one that rsync_exclude names.
file_mounts:
  ~/plausibility-study/study: study
  ~/plausibility-study/trainables: trainables
  ~/plausibility-study/analysis: analysis
  ~/plausibility-study/pyproject.toml: pyproject.toml
  ~/plausibility-study/constraints.txt: constraints.txt
  ~/plausibility-study/README.md: README.md
rsync_exclude: [__pycache__]

setup_commands:
  - cd ~/plausibility-study && pip install --constraint constraints.txt --editable .

head_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379
