# The job's environment, and an ordinary CronJob that submits rayjob.yaml each month. See docs/deploy.md.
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
apiVersion: v1
kind: ServiceAccount
metadata:
  name: wordbreed-schedule
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: wordbreed-schedule
rules:
  - {apiGroups: [ray.io], resources: [rayjobs], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: wordbreed-schedule
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: wordbreed-schedule}
subjects:
  - {kind: ServiceAccount, name: wordbreed-schedule}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: wordbreed
spec:
  # Early in the month, so that every retry falls in the same period and resumes the same run.
  schedule: "0 3 5 * *"
  timeZone: Etc/UTC
  jobTemplate:
    spec:
      template:
        spec:
          serviceAccountName: wordbreed-schedule
          restartPolicy: OnFailure
          securityContext: {runAsNonRoot: true}
          containers:
            - name: submit
              image: wordbreed:0.1.0
              # What `kubectl create -f` does, without a second image.
              command:
                - python
                - -c
                - |
                  from pathlib import Path
                  import requests, yaml
                  account = Path("/var/run/secrets/kubernetes.io/serviceaccount")
                  namespace, token = ((account / name).read_text() for name in ("namespace", "token"))
                  answer = requests.post(
                      f"https://kubernetes.default.svc/apis/ray.io/v1/namespaces/{namespace}/rayjobs?fieldValidation=Strict",
                      json=yaml.safe_load(Path("/job/rayjob.yaml").read_text()),
                      headers={"Authorization": f"Bearer {token}"},
                      verify=account / "ca.crt",
                      timeout=60,
                  )
                  print(answer.json()["metadata"]["name"] if answer.ok else answer.text)
                  answer.raise_for_status()
              volumeMounts:
                - {name: job, mountPath: /job}
          volumes:
            - name: job
              configMap: {name: wordbreed-rayjob}
