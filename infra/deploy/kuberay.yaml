# Each month: a new Ray cluster, one job on it, and then the cluster goes. See docs/deploy.md.
apiVersion: v1
kind: ConfigMap
metadata:
  name: wordbreed
data:
  AWS_DEFAULT_REGION: us-east-1
  MLFLOW_TRACKING_URI: http://wordbreed-mlflow:5000
  WORDBREED_CACHE: /cache/wordbreed
  WORDBREED_CACHE_GB: "40"
---
apiVersion: ray.io/v1
kind: RayCronJob
metadata:
  name: wordbreed
spec:
  # Early in the month, so that every retry falls in the same period and resumes the same run.
  schedule: "0 3 5 * *"
  timeZone: Etc/UTC
  jobTemplate:
    spec:
      entrypoint: >-
        wordbreed run s3://my-bucket/text
        --out s3://my-bucket/runs --period month --publish s3://my-bucket/vectors
        --ray auto --time-limit 23h --log-format json
        --set breeding.variants=16
      # A retry gets a new cluster and resumes, after the time limit (exit code 75) or a lost head.
      backoffLimit: 3
      shutdownAfterJobFinishes: true
      ttlSecondsAfterFinished: 600
      rayClusterSpec:
        rayVersion: "2.61.0"
        authOptions:
          mode: token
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
          - groupName: workers
            replicas: 2
            minReplicas: 2
            maxReplicas: 2
            rayStartParams: {}
            template:
              spec:
                <<: *pod
                containers:
                  - <<: *container
                    resources: # for GPUs, add nvidia.com/gpu to both
                      requests: {cpu: "8", memory: 16Gi}
                      limits: {cpu: "8", memory: 16Gi}
