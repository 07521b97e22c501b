FROM mambaorg/micromamba:2 AS programs
RUN micromamba create --yes --prefix /tmp/programs --channel conda-forge kubernetes-helm=4.2.0 kustomize=5.8.1

FROM python:3.12-slim AS build
COPY . /src
RUN python -m venv /opt/manifest-review \
 && /opt/manifest-review/bin/pip install --no-cache-dir --constraint /src/constraints.txt /src

FROM python:3.12-slim
# Both are linked statically.
COPY --from=programs /tmp/programs/bin/helm /tmp/programs/bin/kustomize /usr/local/bin/
COPY --from=build /opt/manifest-review /opt/manifest-review
# OpenShift runs the image under a UID of its own choosing, in group 0.
RUN install -d -o 65532 -g 0 -m 0770 /data
ENV PATH=/opt/manifest-review/bin:$PATH PORT=3000
USER 65532:0
WORKDIR /data
EXPOSE 3000
ENTRYPOINT ["manifest-review"]
CMD ["serve"]
