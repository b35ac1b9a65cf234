# docker compose up --detach --build
# docker compose exec somviz somviz key
services:
  somviz:
    build: .
    init: true
    restart: unless-stopped
    # For this machine only. Others come through a proxy with HTTPS: see docs/hosting.md.
    ports: ["127.0.0.1:8050:8050"]
    volumes: ["data:/data"]
    # Passed on if they are set, in the shell or in .env.
    environment: [SOMVIZ_URL, SOMVIZ_DISK_GB, SOMVIZ_JOBS, SOMVIZ_JOB_MEMORY_GB, SOMVIZ_JOB_HOURS, WEB_CONCURRENCY]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
