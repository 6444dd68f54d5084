# A CPU head and up to eight spot GPU workers on AWS, for `ray up cluster.yaml`. See docs/clusters.md.
# Set the bucket below first, and after the first `ray up` grant the head's role what that page lists.
# This file is checked against Ray's schema, but has never been launched.
cluster_name: argray
max_workers: 8
idle_timeout_minutes: 5
auth_mode: token

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false
auth:
  ssh_user: ubuntu

docker:
  container_name: argray
  head_image: rayproject/ray:2.61.0-py311-cpu
  worker_image: rayproject/ray:2.61.0-py311-gpu
  run_options: ["--ulimit nofile=65536:65536"]

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 6}  # two of its eight are left to Ray and the job's driver
    node_config:
      InstanceType: m7i.2xlarge
      # AWS's newest image with Docker and NVIDIA's driver. The launcher's default is too old for torch.
      ImageId: &image resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-24.04/latest/ami-id
      BlockDeviceMappings: &disk
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 200, VolumeType: gp3}}
  gpu:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 4, GPU: 1}
    node_config:
      InstanceType: g6.xlarge
      ImageId: *image
      InstanceMarketOptions: {MarketType: spot}
      # The launcher gives only the head its access to S3. To hand it on, the head's role needs iam:PassRole.
      IamInstanceProfile: {Name: ray-autoscaler-v1}
      BlockDeviceMappings: *disk

# These go to every node, so the key for pseudonyms is not among them. Only the head needs it.
file_mounts:
  ~/argray: .
rsync_exclude: ["**/.git", "**/.git/**"]
rsync_filter: [.gitignore]

setup_commands:
  # Either FAISS hides the other, so both go before one is installed.
  - >-
    cd ~/argray && pip install -c constraints.txt -e . &&
    pip uninstall --yes faiss-cpu faiss-gpu && pip install -c constraints.txt faiss-gpu
head_setup_commands:
  - cd ~/argray && pip install -c constraints.txt boto3  # for the autoscaler, at a version that suits s3fs

head_start_ray_commands:
  - ray stop
  # Whoever reaches the dashboard can run code, so it stays on loopback, behind `ray dashboard`'s tunnel.
  - >-
    cd ~/argray && export ARGRAY_STORAGE=s3://YOUR-BUCKET/argray &&
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
