FROM python:3.11-slim

ENV SOMVIZ_DATA=/data NUMBA_CACHE_DIR=/var/cache/somviz PYTHONUNBUFFERED=1
WORKDIR /app
COPY requirements.txt ./
RUN pip install --no-cache-dir -r requirements.txt
COPY pyproject.toml README.md ./
COPY assets assets
COPY somviz somviz
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home somviz \
    && install -d -o somviz -m 700 /data /var/cache/somviz

USER somviz
VOLUME /data
EXPOSE 8050
HEALTHCHECK CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8050/healthz')"]
CMD ["somviz", "serve", "--host", "0.0.0.0", "--port", "8050", "--no-browser"]
