import pytest

import somviz


@pytest.fixture(scope="session")
def analysis(files, tmp_path_factory):
    data = [files[name] for name in ("sharp", "twin", "noise")]
    return somviz.analyze(data, files["labels"], out=tmp_path_factory.mktemp("trees") / "Trees", dims=(1, 2))
