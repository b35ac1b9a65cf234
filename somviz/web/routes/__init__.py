"""What the dashboard serves beside its pages. Each route takes its study as the parameter `study`."""

from flask import Blueprint

BLUEPRINTS: list[Blueprint] = []
