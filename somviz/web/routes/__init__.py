"""What the dashboard serves beside its pages. Each route takes its study as the parameter `study`."""

from flask import Blueprint

from somviz.web.routes.downloads import downloads
from somviz.web.routes.maps import units
from somviz.web.routes.new_objects import newcomers
from somviz.web.routes.thumbnails import thumbnails

BLUEPRINTS: list[Blueprint] = [downloads, newcomers, thumbnails, units]
