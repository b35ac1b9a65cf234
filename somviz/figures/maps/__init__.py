"""Maps as figures.

`layers` and `sheets` say what each layer in the `catalogue` shows, as `panels`. `cells` draws a panel, and `printing`
lays panels out under a title. Both give a `drawing`, which the page, the downloads, the report and Python all show.
"""
