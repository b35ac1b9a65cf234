FROM python:3.11-slim

ENV SOMVIZ_DATA=/data NUMBA_CACHE_DIR=/opt/somviz/kernels PYTHONUNBUFFERED=1

WORKDIR /opt/somviz/source
COPY requirements.txt ./
RUN pip install --quiet --no-cache-dir -r requirements.txt
COPY pyproject.toml README.md ./
COPY assets assets
COPY somviz somviz
RUN pip install --quiet --no-cache-dir --no-deps . \
    && install -d -o 10001 -g 10001 -m 700 /data /opt/somviz/kernels

WORKDIR /opt/somviz
COPY app.py gunicorn.conf.py ./
USER 10001:10001
# The folder stays writable, since numba compiles again on a processor of another kind.
RUN python -c "from somviz.study.warmup import warm_up; warm_up(lambda share: None)"

VOLUME /data
EXPOSE 8050
HEALTHCHECK --start-period=60s CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8050/healthz')"]
CMD ["gunicorn", "app:server", "--bind", "0.0.0.0:8050"]
