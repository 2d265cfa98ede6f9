# One image for the job, Ray's nodes and the tracking server. From the repository's root:
#   docker build -f infra/deploy/Dockerfile -t wordbreed:0.1.0 .
FROM python:3.11-slim-bookworm

# KubeRay's health checks call wget, and Triton compiles its GPU launcher with gcc.
RUN apt-get update \
    && apt-get install -y --no-install-recommends gcc libc6-dev wget \
    && rm -rf /var/lib/apt/lists/*

# For GPUs: --build-arg TORCH_INDEX=https://pypi.org/simple
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY constraints.txt /src/
RUN pip install --no-cache-dir --no-deps --constraint /src/constraints.txt --index-url "$TORCH_INDEX" torch

# ray[default] adds the job API that KubeRay submits to, and mlflow[auth] the server's passwords.
# Without a ray_bootstrap_config.yaml, Ray's head asks the clouds' metadata addresses where it is.
COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt "/src[arabic,plot]" "ray[default]" "mlflow[auth]" \
    && rm -rf /src \
    && useradd --create-home --uid 1000 wordbreed \
    && install -d -o wordbreed /cache \
    && echo '{}' > /home/wordbreed/ray_bootstrap_config.yaml

USER 1000
WORKDIR /home/wordbreed
# The token itself is never in the image: it comes as RAY_AUTH_TOKEN.
ENV RAY_AUTH_MODE=token \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL="" \
    MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI="" \
    WORDBREED_CACHE=/cache/wordbreed \
    NUMBA_CACHE_DIR=/cache/numba
CMD ["wordbreed", "--help"]
