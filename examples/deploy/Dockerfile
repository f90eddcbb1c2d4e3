# From a clone of fullcount:
#   docker build -f examples/deploy/Dockerfile -t fullcount .
#   docker run -d --restart unless-stopped --network host --env-file secrets.env -v fullcount:/data fullcount
# The first start reads the house into /data/house.
FROM debian:12-slim

RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --home-dir /data fullcount
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN python3 -m venv /opt/fullcount \
    && /opt/fullcount/bin/pip install --no-cache-dir "/source[home,serve]"

ENV PATH=/opt/fullcount/bin:$PATH
USER fullcount
WORKDIR /data
VOLUME /data
EXPOSE 8400 10400
HEALTHCHECK --start-period=5m \
    CMD python -c "import urllib.request as r; r.urlopen('http://127.0.0.1:8400/health')"
CMD test -d house || fullcount init home house --from "$HASS_URL" \
    && exec fullcount serve house --host 0.0.0.0 --wyoming 10400
