# Ferro's image, with your own Python packages and program:
#
#   docker build -t REGISTRY/sizes:1 --build-arg FERRO=REGISTRY/ferro:0.1.0 examples/image
#
# Behind a proxy that inspects TLS, add --secret id=ca-certificates,src=BUNDLE.
ARG FERRO=localhost/ferro:dev
FROM ${FERRO}
USER 0
COPY requirements.txt /opt/app/
RUN --mount=type=secret,id=ca-certificates,target=/etc/ssl/certs/ca-certificates.crt \
    PIP_CERT=/etc/ssl/certs/ca-certificates.crt pip install --no-cache-dir -r /opt/app/requirements.txt
COPY --chmod=644 sizes.py /opt/app/
USER 185
