# `ray up cluster.yaml`, from this folder. Replace every FILL-IN first: docs/clusters.md says with what.
cluster_name: raysenti
max_workers: 16
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  availability_zone: us-west-2a  # one zone, as DDP workers talk at every step
  cache_stopped_nodes: false  # a stopped node's disk is still billed

auth:
  ssh_user: ubuntu

docker:
  image: rayproject/ray:2.61.0-py314-cpu
  container_name: raysenti
  run_options:
    - --ulimit nofile=65536:65536
    - --env RAYSENTI_STORAGE=s3://FILL-IN-bucket/raysenti
    - --env RAY_AUTH_MODE=token
    - --env RAY_AUTH_TOKEN_PATH=/home/ray/auth_token
    - --env RAY_USAGE_STATS_ENABLED=0

head_node_type: head
available_node_types:
  head:
    resources: {}
    node_config:
      <<: &node
        ImageId: ami-FILL-IN
        # Without a group of your own, Ray makes one that opens SSH to everyone.
        SecurityGroupIds: [sg-FILL-IN]
        BlockDeviceMappings:
          - DeviceName: /dev/sda1
            Ebs: {VolumeSize: 200, VolumeType: gp3, Encrypted: true}
      InstanceType: m6i.2xlarge
      IamInstanceProfile: {Name: FILL-IN-head-profile}
  cpu:
    min_workers: 0
    max_workers: 8
    resources: {}
    node_config:
      <<: *node
      InstanceType: c6i.4xlarge
      # Ray gives workers no role by itself, and they need one to reach S3.
      IamInstanceProfile: {Name: FILL-IN-worker-profile}
  gpu:
    min_workers: 0
    max_workers: 8
    resources: {}
    docker:
      worker_image: rayproject/ray:2.61.0-py314-cu128
    node_config:
      <<: *node
      InstanceType: g5.2xlarge
      IamInstanceProfile: {Name: FILL-IN-worker-profile}

file_mounts:
  /home/ray/raysenti: .
  /home/ray/auth_token: ~/.ray/auth_token
rsync_exclude: ["**/.git", "**/.git/**"]
rsync_filter: [.gitignore]

setup_commands:
  - pip install --constraint /home/ray/raysenti/constraints.txt /home/ray/raysenti
  - python -m spacy download en_core_web_sm
head_setup_commands:
  - pip install boto3
worker_setup_commands: []

head_start_ray_commands:
  - ray stop
  # A job without --working-dir runs in the folder where the head was started.
  - >-
    cd /home/ray/raysenti && ray start --head --port=6379 --object-manager-port=8076
    --autoscaling-config=~/ray_bootstrap_config.yaml --dashboard-host=127.0.0.1
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --object-manager-port=8076
