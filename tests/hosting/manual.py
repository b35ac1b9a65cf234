"""The examples in docs/hosting.md, so that the tests run what people copy."""

import re

from tests.hosting.servers import CHECKOUT


def example(beginning: str) -> str:
    blocks = re.findall(r"```\w+\n(.*?)```", (CHECKOUT / "docs/hosting.md").read_text(), re.DOTALL)
    (block,) = [block for block in blocks if block.startswith(beginning)]
    return block
