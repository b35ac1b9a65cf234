import subprocess
import sys

WITH_A_WRONG_REGISTRY = """
import mimetypes, os, re, sys
from pathlib import Path
from somviz.jobs.manager import JobManager
from somviz.web.app import create_server

for suffix in (".js", ".css"):
    mimetypes.add_type("text/plain", suffix)
os.environ["SOMVIZ_KEY"], JobManager.keep_spare = "key", lambda self: None
client = create_server(Path(sys.argv[1])).test_client()
page = client.get("/?key=key", follow_redirects=True).text
print(*sorted({client.get(path).mimetype for path in re.findall(r'(?:src|href)="([^"?]+[.](?:js|css))[?"]', page)}))
"""


def test_scripts_and_styles_keep_their_types_whatever_the_system_says(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", WITH_A_WRONG_REGISTRY, tmp_path], text=True)
    assert printed.split() == ["text/css", "text/javascript"]
