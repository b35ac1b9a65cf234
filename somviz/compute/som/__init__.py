"""Self-organizing maps on lattices of any dimension. `docs/maps.md` describes the method.

`tree`, `reducer` and `estimators` are the ways in. They share one `trainer`, which moves units by the
rule in `update` and finds them by `search`.
"""
