"""What `gunicorn app:server` needs. Options on the command line take precedence."""

import os

bind = "127.0.0.1:8050"
workers = int(os.environ.get("WEB_CONCURRENCY", "2"))
# A sync worker is killed, with its jobs, when one upload or one reading of files takes 30 seconds.
worker_class = "gthread"
threads = 8
timeout = 300
# The default format has the query and the Referer, and a key may be in either.
access_log_format = '%(h)s %(t)s "%(m)s %(U)s" %(s)s %(b)s %(M)s ms'
# Nothing uses it, and it needs a home folder to write in.
control_socket_disable = True


def on_starting(server: object) -> None:
    """Imports once, for all workers to share. Not `preload_app`, since each needs a database connection of its own."""
    from somviz.processes import lasting_imports

    with lasting_imports():
        import somviz.web.app  # noqa: F401
