# One argray job on Kubernetes, with KubeRay 1.6 or later. It has never been launched; see clusters.md.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: argray-score
spec:
  entrypoint: python jobs/score.py s3://YOUR-BUCKET/dumps
  shutdownAfterJobFinishes: true
  backoffLimit: 3  # a new cluster goes on where the last one stopped
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions: {mode: token}  # Ray starts only with a token. KubeRay makes one, and gives it to each pod.
    headGroupSpec:
      serviceType: ClusterIP
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          containers:
            - name: head
              image: YOUR-IMAGE
              workingDir: /home/ray/argray
              env:
                - {name: ARGRAY_STORAGE, value: "s3://YOUR-BUCKET/argray"}
                - name: ARGRAY_SALT  # the key for pseudonyms, which only the driver reads
                  valueFrom: {secretKeyRef: {name: argray-key, key: key}}
              envFrom: [{secretRef: {name: argray-s3}}]
              resources:
                limits: {cpu: "4", memory: 16Gi}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 4
        minReplicas: 4
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: YOUR-IMAGE
                envFrom: [{secretRef: {name: argray-s3}}]
                resources:
                  limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: 1}
