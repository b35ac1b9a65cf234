"""`gunicorn app:server` hosts the dashboard, and `python app.py` is `somviz serve`."""

import sys

from somviz.processes import lasting_imports

if __name__ == "__main__":
    from somviz.cli import main

    sys.exit(main(["serve", *sys.argv[1:]]))

with lasting_imports():
    from somviz.web.app import create_hosted_server

server = create_hosted_server()
