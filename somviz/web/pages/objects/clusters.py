"""A descriptor's clusters: where they lie, how large they are, and what marks each."""

import numpy as np
from dash import html

from somviz.compute.explain.cluster_count import COUNTS
from somviz.figures.maps.catalogue import LAYERS
from somviz.figures.maps.layers import Maps
from somviz.study.objects.clusters import object_clusters, suggested_count
from somviz.study.objects.profiles import cluster_profiles
from somviz.study.results import Results
from somviz.web.components.map_cards import layer_card
from somviz.web.components.page import Choice, side_choice
from somviz.web.components.tiles import map_tiles
from somviz.web.components.widgets import Children, card, download, table
from somviz.web.navigation import View, address
from somviz.web.url_state.selection import in_cluster

_COUNTS = (*COUNTS, 16, 20)


def draw(results: Results, view: View) -> Children:
    descriptor, side, count = (choice.value_in(view) for choice in choices(results, view))
    suggested, lattice = suggested_count(results, descriptor), results.lattice(side)
    wanted = suggested.count if count == "auto" else int(count)
    sizes, rows = np.bincount(object_clusters(results, descriptor, lattice, wanted)), []
    for number, profile in cluster_profiles(results, descriptor, lattice, wanted).items():
        picked = in_cluster(descriptor, lattice, wanted, number) | {"descriptor": descriptor}
        pages = {"Objects": ("objects", "list"), "Profile": ("objects", "profile")}
        links = [
            html.A(text, href=address(view["study"], page, show=show, **picked)) for text, (page, show) in pages.items()
        ]
        size = [f"{sizes[number]:,} ", html.Small(f"{sizes[number] / results.objects:.0%}")]
        rows.append((html.B(number), size, [html.Div(line) for line in profile] or "Nothing stands out", links))
    reading = (
        f"{suggested.count} clusters fit best, with a silhouette of {suggested.silhouette:.2f} against "
        f"{suggested.chance:.2f} for data with none. "
    )
    reading += (
        "No labels were used." if suggested.is_clear else "That is no clear gap: take them as one way to cut a cloud."
    )
    csv = download(view, "memberships.csv", descriptor=descriptor, side=side, count=wanted)
    listed = card(
        "Clusters and what marks them",
        reading,
        table(["Cluster", "Objects", "Marked by", ""], rows, "clusters"),
        csv=csv,
    )
    layer = LAYERS["clusters"].build(Maps(results, lattice, [descriptor], descriptor, clusters=wanted))
    controls = {"layer": "clusters", "descriptor": descriptor, "side": side, "clusters": str(wanted)}
    drawn = layer_card(layer, {"study": view["study"]} | controls, map_tiles(layer))
    bar = html.Div([one.control(view) for one in choices(results, view) if len(one.options) > 1], className="inline")
    return [bar, html.Div([listed, drawn], className="split top")]


def choices(results: Results, view: View) -> list[Choice]:
    descriptor = Choice("descriptor", "Descriptor", {name: name for name in results.mapped}, listed=True)
    counts = {"auto": "Suggested"} | {str(count): str(count) for count in _COUNTS}
    return [descriptor, side_choice(results), Choice("clusters", "Clusters", counts, listed=True)]
