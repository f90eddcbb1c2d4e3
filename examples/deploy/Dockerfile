# From a clone of fullcount:
#   docker build -f examples/deploy/Dockerfile -t fullcount .
#   docker run -d --restart unless-stopped --network host --env-file secrets.env -v fullcount:/data \
#     --add-host "homeassistant.local:$(getent ahostsv4 homeassistant.local | awk '{print $1; exit}')" fullcount
# A container cannot look up a .local name, so --add-host does that once: give Home Assistant a fixed
# address. Leave the option out if HASS_URL has any other name, or a number.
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
COPY examples/deploy/start.sh /opt/fullcount/
CMD ["sh", "/opt/fullcount/start.sh"]
