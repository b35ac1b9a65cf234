import numpy as np
from playwright.sync_api import expect


def test_a_dropped_folder_is_read_as_its_zip_is(user, tmp_path):
    (inner := tmp_path / "trees" / "größen").mkdir(parents=True)
    values = np.random.default_rng(0).random((2, 30, 3))
    np.save(inner / "leaf.npy", values[0])
    np.savetxt(inner.parent / "bark.txt", values[1])
    (inner.parent / "labels.txt").write_text("oak\nelm\n" * 15, encoding="utf-8")
    for number in range(110):  # a browser lists a hundred at a time
        (inner.parent / f"a{number}.md").touch()
    user.settle()
    box = user.page.locator("[data-drop]").bounding_box()
    browser = user.context.new_cdp_session(user.page)
    data = {"items": [], "files": [str(inner.parent)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "x": box["x"] + 9, "y": box["y"] + 9, "data": data})
    expect(user.page.get_by_text("30 objects, 2 classes")).to_be_visible(timeout=60_000)
    expect(user.page.get_by_text("trees/größen/leaf.npy").first).to_be_attached()
