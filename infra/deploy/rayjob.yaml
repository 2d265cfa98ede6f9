# One job on a Ray cluster of its own, for KubeRay 1.5.1 or later. schedule.yaml submits it each month, and
# `kubectl create -f rayjob.yaml` does so by hand. See docs/deploy.md.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  generateName: wordbreed-
spec:
  entrypoint: >-
    wordbreed run s3://my-bucket/text/
    --out s3://my-bucket/runs --period month --publish s3://my-bucket/vectors
    --ray auto --time-limit 23h --log-format json
    --set breeding.variants=16
  # A retry gets a new cluster and resumes, after the time limit, a long outage or a lost head.
  backoffLimit: 3
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions:
      mode: token
    enableInTreeAutoscaling: true # so that the GPUs are there only while variants train
    headGroupSpec:
      rayStartParams:
        num-cpus: "0" # the head runs the driver alone
      template:
        spec: &pod
          containers:
            - &container
              name: ray
              image: wordbreed:0.1.0
              envFrom:
                - configMapRef: {name: wordbreed}
                - secretRef: {name: wordbreed}
              volumeMounts:
                - {name: cache, mountPath: /cache}
              resources:
                requests: {cpu: "2", memory: 8Gi}
                limits: {cpu: "2", memory: 8Gi}
          volumes:
            - name: cache
              emptyDir: {sizeLimit: 60Gi}
          securityContext: {runAsNonRoot: true, fsGroup: 1000}
          terminationGracePeriodSeconds: 60
    workerGroupSpecs:
      - groupName: cpu
        replicas: 1
        minReplicas: 1
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            <<: *pod
            containers:
              - <<: *container
                resources:
                  requests: {cpu: "8", memory: 16Gi}
                  limits: {cpu: "8", memory: 16Gi}
      # Delete this group if the cluster has no GPUs.
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 2
        rayStartParams: {}
        template:
          spec:
            <<: *pod
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - <<: *container
                image: wordbreed:0.1.0-gpu
                resources:
                  requests: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}
                  limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}
