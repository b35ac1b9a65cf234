"""The Summary page."""

from somviz.web.pages.summary.page import PAGE

__all__ = ["PAGE"]
