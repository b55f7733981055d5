# One image for the operator, drivers and executors. It has Python and PySpark, and no Java.
#
#   docker build -t ferro .                                   compiles Ferro (the target from-source)
#   docker build -t ferro --target prebuilt -f Dockerfile DIR takes DIR/bin/ferro, DIR/bin/ferro-operator, DIR/examples
#
# Behind a proxy that inspects TLS, add --secret id=ca-certificates,src=BUNDLE.
ARG BASE=docker.io/library/debian:bookworm-slim
ARG RUST=docker.io/library/rust:1.95-bookworm

FROM ${BASE} AS runtime
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3 python3-venv tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 185 --gid 0 --home-dir /opt/ferro/work --no-create-home spark \
    && install -d -o spark -g 0 -m 775 /opt/ferro/work
RUN --mount=type=secret,id=ca-certificates,target=/etc/ssl/certs/ca-certificates.crt \
    python3 -m venv /opt/ferro/venv \
    && PIP_CERT=/etc/ssl/certs/ca-certificates.crt /opt/ferro/venv/bin/pip install --quiet --no-cache-dir \
        'pyspark[connect]==4.2.1' 'pandas<3' \
    && find /opt/ferro/venv -name '*.jar' -delete \
    && rm -rf /opt/ferro/venv/lib/python3*/site-packages/pandas/tests
# Where manifests that were written for Spark's own image look for PySpark's examples.
RUN mkdir /opt/spark && ln -s /opt/ferro/venv/lib/python3*/site-packages/pyspark/examples /opt/spark/examples
ENV PATH=/opt/ferro/venv/bin:/usr/local/bin:/usr/bin:/bin HOME=/opt/ferro/work LANG=C.UTF-8 PYTHONUNBUFFERED=1
WORKDIR /opt/ferro/work
# A number, so that Kubernetes can tell that it is not root.
USER 185
CMD ["ferro", "--help"]

# What changes most often comes last.
FROM runtime AS prebuilt
COPY examples /opt/ferro/examples
COPY bin/ferro-operator bin/ferro /usr/local/bin/

FROM ${RUST} AS build
RUN apt-get update && apt-get install -y --no-install-recommends libprotobuf-dev protobuf-compiler
WORKDIR /source
COPY . .
RUN --mount=type=secret,id=ca-certificates,target=/etc/ssl/certs/ca-certificates.crt \
    --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --workspace --locked --profile dist \
    && install -D -t /binaries target/dist/ferro target/dist/ferro-operator

FROM runtime AS from-source
COPY examples /opt/ferro/examples
COPY --from=build /binaries/ /usr/local/bin/
