# The tracking server: one pod, SQLite and artifacts on a volume, and a password. See docs/deploy.md.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: wordbreed-mlflow
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: wordbreed-mlflow
data:
  auth.ini: |
    [mlflow]
    database_uri = sqlite:////data/users.db
    admin_username = admin
    default_permission = READ
    authorization_function = mlflow.server.auth:authenticate_request_basic_auth
    # Without this, each of a sync's requests pays for a password hash.
    auth_cache_ttl_seconds = 60
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: wordbreed-mlflow
spec:
  replicas: 1
  strategy: {type: Recreate} # SQLite has one writer
  selector:
    matchLabels: {app: wordbreed-mlflow}
  template:
    metadata:
      labels: {app: wordbreed-mlflow}
    spec:
      securityContext: {runAsNonRoot: true, fsGroup: 1000}
      initContainers:
        # A newer MLflow does not start on an older one's database.
        - name: upgrade
          image: wordbreed:0.1.0
          command: [mlflow, db, upgrade, "sqlite:////data/mlflow.db"]
          volumeMounts:
            - {name: data, mountPath: /data}
      containers:
        - name: mlflow
          image: wordbreed:0.1.0
          command:
            - mlflow
            - server
            - --app-name=basic-auth
            - --host=0.0.0.0
            - --port=5000
            - --allowed-hosts=wordbreed-mlflow:5000,localhost:*,127.0.0.1:*
            - --workers=1
            - --backend-store-uri=sqlite:////data/mlflow.db
            - --artifacts-destination=/data/artifacts
          env:
            - {name: MLFLOW_AUTH_CONFIG_PATH, value: /config/auth.ini}
            - {name: MLFLOW_SERVER_ENABLE_JOB_EXECUTION, value: "false"}
            - {name: MLFLOW_ENABLE_AI_GATEWAY, value: "false"}
            - name: MLFLOW_AUTH_ADMIN_PASSWORD
              valueFrom:
                secretKeyRef: {name: wordbreed-mlflow, key: admin-password}
            - name: MLFLOW_FLASK_SERVER_SECRET_KEY
              valueFrom:
                secretKeyRef: {name: wordbreed-mlflow, key: secret-key}
          ports:
            - containerPort: 5000
          readinessProbe:
            httpGet: {path: /health, port: 5000}
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /config}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: wordbreed-mlflow}
        - name: config
          configMap: {name: wordbreed-mlflow}
---
apiVersion: v1
kind: Service
metadata:
  name: wordbreed-mlflow
spec:
  selector: {app: wordbreed-mlflow}
  ports:
    - port: 5000
---
# The job's own user, who may change only the experiments and models that it creates.
apiVersion: batch/v1
kind: Job
metadata:
  name: wordbreed-mlflow-user
spec:
  backoffLimit: 10 # until the server is up
  ttlSecondsAfterFinished: 600
  template:
    spec:
      restartPolicy: OnFailure
      securityContext: {runAsNonRoot: true}
      containers:
        - name: create-user
          image: wordbreed:0.1.0
          command:
            - python
            - -c
            - |
              from os import environ
              import requests
              answer = requests.post(
                  environ["MLFLOW_TRACKING_URI"] + "/api/2.0/mlflow/users/create",
                  json={"username": environ["MLFLOW_TRACKING_USERNAME"], "password": environ["MLFLOW_TRACKING_PASSWORD"]},
                  auth=("admin", environ["ADMIN_PASSWORD"]),
                  timeout=60,
              )
              if "RESOURCE_ALREADY_EXISTS" not in answer.text:
                  answer.raise_for_status()
          env:
            - {name: MLFLOW_TRACKING_URI, value: "http://wordbreed-mlflow:5000"}
            - name: MLFLOW_TRACKING_USERNAME
              valueFrom:
                secretKeyRef: {name: wordbreed, key: MLFLOW_TRACKING_USERNAME}
            - name: MLFLOW_TRACKING_PASSWORD
              valueFrom:
                secretKeyRef: {name: wordbreed, key: MLFLOW_TRACKING_PASSWORD}
            - name: ADMIN_PASSWORD
              valueFrom:
                secretKeyRef: {name: wordbreed-mlflow, key: admin-password}
