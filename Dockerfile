# The hub, as docs/guide/container.md describes it. BASE may be any Debian with Python 3.11 or newer.
ARG BASE=python:3.13-slim
FROM ${BASE}

# espeak-ng speaks the languages that Piper lacks. tini passes on signals, and reaps orphans.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends espeak-ng tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --user-group --home-dir /data roomtone \
    && install --directory --owner roomtone --group roomtone --mode 700 /data

ARG EXTRAS=hub,esphome,home-assistant,hue,mcp,mqtt
COPY . /usr/src/roomtone
RUN python -m venv /opt/roomtone \
    && /opt/roomtone/bin/pip install --no-cache-dir \
        --constraint /usr/src/roomtone/constraints.txt "/usr/src/roomtone[${EXTRAS}]"

# The settings, the data and the models all lie under the user's home, so one volume has them.
ENV PATH=/opt/roomtone/bin:$PATH HOME=/data
USER 1000:1000
WORKDIR /data
VOLUME /data
EXPOSE 8720 8721 8722 8723

# Healthy is that the hub answers, even if a lamp does not. The first start fetches the models.
HEALTHCHECK --interval=60s --timeout=20s --start-period=15m CMD ["python", "-P", "-c", \
    "from roomtone.client import HubClient; from roomtone_hub.config import load_config; HubClient(load_config(None)).health()"]

ENTRYPOINT ["tini", "--", "roomtone"]
CMD ["serve"]
